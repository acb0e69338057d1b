# wasm32-wasi under Node: the suites, parity with this machine, the size, and an installation
# shellcheck shell=bash disable=SC2154 # ports/run sets root, builds and the rest

wasm_here=$root/ports/wasm
wasm_work=$builds/wasm-work
wasm_prefix=$wasm_work/prefix
wasm_toolchain=$root/cmake/wasm32-wasi.cmake
wasm_cc=(clang --target=wasm32-wasi)
wasm_parity=$wasm_here/parity/parity.py

wasm_run() {
    timeout 200 "$wasm_here/run.mjs" "$@"
}

wasm_flags() {
    PKG_CONFIG_LIBDIR=$wasm_prefix/lib/pkgconfig pkg-config --cflags --libs "$1"
}

# wasm_size NAME FLAG...: size.c, with those flags, works and is less than 32 KiB larger.
wasm_size() {
    local with=$wasm_work/size.wasm without=$wasm_work/size-without.wasm added
    local cc=("${wasm_cc[@]}" -O2 -s "$wasm_here/size.c")
    step "wasm: $1" "${cc[@]}" -DWITHOUT_ARCRT -o "$without" &&
        step "wasm: $1" "${cc[@]}" "${@:2}" -o "$with" &&
        step "wasm: $1" wasm_run "$with" || return
    added=$(($(stat -c %s "$with") - $(stat -c %s "$without")))
    succeeds "wasm: $1 adds $added bytes, under 32 KiB" test "$added" -lt 32768
}

# wasm_exports ARCHIVE: a module that exports all it can has only the ABI's names of the runtime,
# and every other global name of the archive has the runtime's prefix.
wasm_exports() {
    llvm-nm --defined-only --extern-only --just-symbol-name "$1" | grep -Ev '^(arc_.*|.*:|)$' &&
        return 1
    "${wasm_cc[@]}" -DWITHOUT_ARCRT "$wasm_here/size.c" -o "$wasm_work/exports.wasm" \
        -Wl,--export-dynamic,--whole-archive "$1" -Wl,--no-whole-archive || return
    node -p 'WebAssembly.Module.exports(new WebAssembly.Module(fs.readFileSync(process.argv[1])))
             .map(one => one.name).join("\n")' "$wasm_work/exports.wasm" >"$wasm_work/exports" &&
        grep -qx arc_retain "$wasm_work/exports" &&
        ! grep '^arc_' "$wasm_work/exports" | grep -vx arc_impl_tell_site |
        grep -vxFf <(grep -ow 'arc_\w*' "$root/tests/package/abi/symbols.txt")
}

# wasm_ends STATUS PATTERN OPTIONS MODULE ARGUMENT: it ends with that status, and prints that.
wasm_ends() {
    ARC_OPTIONS=$3 wasm_run "${@:4}" >"$wasm_work/output" 2>&1
    local status=$?
    cat "$wasm_work/output"
    ((status == $1)) && [[ $(<"$wasm_work/output") =~ $2 ]]
}

wasm_limits() {
    local user=$wasm_work/user profile name
    step "wasm: a user's project" cmake -S "$wasm_here/user" -B "$user" -G Ninja \
        --toolchain "$wasm_toolchain" -DCMAKE_PREFIX_PATH="$wasm_prefix" -DCMAKE_C_FLAGS=-O1 &&
        step "wasm: a user's project" ninja -C "$user" || return
    for profile in release debug; do
        for name in start_small free_long_lists take_a_snapshot; do
            succeeds "wasm $profile: $name" wasm_ends 0 '.*' exitcode=23 "$user/limits_$profile.wasm" $name
        done
    done
    for name in reuse_memory run_out_of_memory; do
        succeeds "wasm release: $name" wasm_run "$user/limits_release.wasm" $name
    done

    local leak=("$user/limits_debug.wasm" leak) file=$wasm_work/file
    succeeds "wasm debug: history, limits and exitcode" wasm_ends 7 \
        'retained in hold_once_more, limits.c:[0-9]+.*Link@leak.*a site has no callers' \
        'exitcode=7 history=Link' "${leak[@]}"
    succeeds "wasm debug: lost_only says that it cannot judge" wasm_ends 24 \
        'not judged: memory cannot be scanned' 'exitcode=7 lost_only=1' "${leak[@]}"
    echo 'outstanding:Link@leak' >"$file"
    succeeds "wasm debug: suppressions" wasm_ends 0 '^$' "exitcode=7 suppressions='$file'" "${leak[@]}"
    step "wasm debug: log_path" wasm_ends 7 '^$' "exitcode=7 format=json log_path='$file'" "${leak[@]}" &&
        succeeds "wasm debug: JSON" jq -e '.findings[0].signature == "Link@leak" and .limits' "$file"
}

# wasm_record NAME [PROGRAM]: the record of the programs in parity-NAME, in parity-NAME.txt.
wasm_record() {
    "$wasm_parity" record "$wasm_work/parity-$1" "${@:2}" >"$wasm_work/parity-$1.txt"
}

# wasm_agrees PROFILE [PROGRAM]
wasm_agrees() {
    PARITY_PLANT='' wasm_record "native-$1" "${@:2}" &
    wasm_record "wasm-$1" "${@:2}"
    local status=$?
    wait $! && ((status == 0)) && diff "$wasm_work"/parity-{native,wasm}-"$1".txt
}

# wasm_build_parity PROFILE LIBRARY
wasm_build_parity() {
    local flags
    read -ra flags < <(wasm_flags "$2")
    "$wasm_parity" build "$wasm_work/parity-native-$1" clang -I"$root/include" \
        -L"$builds/wasm-native" -Wl,-rpath,"$builds/wasm-native" -l"$2" -pthread &
    "$wasm_parity" build "$wasm_work/parity-wasm-$1" "${wasm_cc[@]}" "${flags[@]}"
    local status=$?
    wait $! && ((status == 0))
}

wasm_compare() {
    configure wasm-native -DBUILD_TESTING=OFF -DARCRT_JEMALLOC=OFF -DARCRT_LIBDW=ON \
        -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 &&
        build wasm-native arcrt_release arcrt_debug &&
        step "wasm: build for parity" wasm_build_parity release arcrt &&
        step "wasm: build for parity" wasm_build_parity debug arcrt-debug || return
    succeeds "wasm release: parity" wasm_agrees release
    succeeds "wasm debug: parity" wasm_agrees debug
    PARITY_SEEDS=1 PARITY_PLANT=order is_caught "wasm: a planted order" '^> finalizers' wasm_agrees release seeds
    PARITY_PLANT=fault is_caught "wasm: a planted fault" '^> fault 5' wasm_agrees release misuse
    PARITY_PLANT=leak is_caught "wasm: a planted leak" '^> leak: cycle Node.left,' wasm_agrees debug leaks
}

# wasm_most_ran: a stand-in in lacking.h could otherwise skip every test unnoticed.
wasm_most_ran() {
    local record=$builds/wasm/Testing/Temporary/LastTest.log ran left_out
    ran=$(grep -c '^passed ' "$record")
    left_out=$(grep -c '^skipped ' "$record")
    succeeds "wasm: $ran tests ran and $left_out were skipped, under a quarter" \
        test $((3 * left_out)) -lt "$ran"
}

lane_wasm() {
    rm -rf "$wasm_work"
    mkdir -p "$wasm_work"
    # No toolchain file, so that the target must be recognised from the compiler.
    CFLAGS='' configure wasm -DCMAKE_C_COMPILER=clang -DCMAKE_C_COMPILER_TARGET=wasm32-wasi \
        -DCMAKE_INSTALL_PREFIX="$wasm_prefix" -DCMAKE_INSTALL_LIBDIR=lib \
        -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 &&
        build wasm arcrt_release_static arcrt_debug_static arcrt_single &&
        step "wasm: install" cmake --install "$builds/wasm" || return

    local flags single=$wasm_prefix/share/arcrt/single
    read -ra flags < <(wasm_flags arcrt)
    wasm_size libarcrt.a "${flags[@]}"
    wasm_size arcrt.c -I"$single" "$single/arcrt.c"
    succeeds "wasm release: exports" wasm_exports "$wasm_prefix/lib/libarcrt.a"
    succeeds "wasm debug: exports" wasm_exports "$wasm_prefix/lib/libarcrt-debug.a"
    wasm_limits
    wasm_compare
    run_suites wasm none 50
    wasm_most_ran
}
