# Sourced from the repository's root. Defines `bindgen`, and installs what it needs.

target=wasm32-unknown-unknown
build=${CARGO_TARGET_DIR:-$PWD/target}

[[ -d $(rustc --print target-libdir --target $target) ]] || rustup target add $target

# Usage: bindgen MANIFEST ARGUMENTS... The tool must have the very version that the manifest has locked.
bindgen() {
    local locked
    locked=$(cargo pkgid --manifest-path "$1" wasm-bindgen)
    local tools=$build/wasm-bindgen-${locked##*@}
    # Without `--locked`, since the tool's own lock file can name versions that a registry does not offer.
    cargo install wasm-bindgen-cli --bin wasm-bindgen --version "${locked##*@}" --debug \
        --root "$tools" --target-dir "$build" --config 'profile.dev.debug=false'
    "$tools/bin/wasm-bindgen" --no-typescript --remove-name-section "${@:2}"
}
