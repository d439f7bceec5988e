# shellcheck shell=bash
# build_for ABI NAME: builds tests/programs/NAME.c for mpich or ompi, as ./NAME.
build_for() {
    cc -w -I"$BUILD/abi/$1" "$SOURCE/tests/programs/$2.c" "$BUILD/lib/muster/$1"/libmpi.so.[14]? \
        -Wl,-rpath-link,"$BUILD/lib" -o "$2"
}
