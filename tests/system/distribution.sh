# shellcheck shell=bash
# The tarball, tools/setup and the Debian package cover every part.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

description="make dist holds every file that git tracks"
if [ -n "${SANITIZERS:-}" ] || ! git -C "$SOURCE_DIR" ls-files --error-unmatch Makefile.am &>/dev/null; then
    skip "$description" "it takes the plain build of a checkout"
else
    run make -s -C "$BUILD_DIR" distdir-am distdir="$PWD/dist"
    comm -23 <(git -C "$SOURCE_DIR" -c core.quotePath=off ls-files | grep -Ev '^\.(ci/|gitignore)' | sort) \
        <(find dist -type f -printf '%P\n' | sort) >lost
    check "$description" lacks_nothing lost
fi

# configure names the package of each thing that it looks for.
sed -En 's/.*install the package ([a-z0-9+.-]+)\].*/\1/p; s/^RMASIM_[A-Z]+\(\[[^]]*\], \[[^]]*\], \[([^]]*)\].*/\1/p' \
    "$SOURCE_DIR/configure.ac" | grep -Evx 'g\+\+|build-essential' | sort -u >wanted
check "configure names its packages" grep -qx libsimgrid-dev wanted
for file in tools/setup debian/control; do
    comm -23 wanted <(grep -Eo '[a-z0-9+.-]+' "$SOURCE_DIR/$file" | sort -u) >lost
    check "$file has every package that configure looks for" lacks_nothing lost
done
check "the Debian package has rmasim's version" grep -qF "rmasim ($(rmasim --version | cut -d' ' -f2))" \
    <(head -1 "$SOURCE_DIR/debian/changelog")
