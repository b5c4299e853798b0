# shellcheck shell=bash
# A sweep's page in a browser. sweep_page.js knows these values.
# shellcheck source=sweep_lib.sh
. "$(dirname "$0")/sweep_lib.sh"
# shellcheck source=browser.sh
. "$SOURCE_DIR/tests/system/browser.sh"
build naps

run rmasim sweep --vary us=40,4000 --with 'word=</script><img src=x>,plain' --vary np=1,2,8 --repeat 2 -j 2 \
    --html page.html -- run "${exact[@]}" ./naps '{us}' '{word}'
skip_without_d3
check "--html writes the page of a sweep" test "$status" = 0
browse page.html sweep_page.js
