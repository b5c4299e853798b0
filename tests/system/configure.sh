# shellcheck shell=bash
# configure names the package for what is missing.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# configure refuses to run beside a build that was made in the source folder.
mkdir -p source/src/command
cp -r "$SOURCE_DIR"/{configure,build-aux,Makefile.in,config.h.in} source
touch source/src/command/command.h
cat >hiding-pkg-config <<'END'
#!/bin/sh
! echo "$*" | grep -Eq "$HIDDEN" && exec pkg-config "$@"
END
chmod +x hiding-pkg-config
configure=(source/configure --quiet --no-create PKG_CONFIG="$PWD/hiding-pkg-config")

HIDDEN=jansson check "configure names the package of a missing library" \
    fails 1 'install the package libjansson-dev' "${configure[@]}"
HIDDEN=nothing check "configure names the package of a missing C++ compiler" \
    fails 1 'install the package g\+\+' "${configure[@]}" CXX=false
HIDDEN='libdw|otf2|check' run "${configure[@]}" --with-d3=absent
check "configure succeeds without the optional packages" [ "$status" -eq 0 ]
for package in libdw-dev libotf2-trace-dev check libjs-d3; do
    check "configure names the missing optional package $package" grep -q "install the package $package$" err
done
