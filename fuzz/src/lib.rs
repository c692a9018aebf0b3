//! One line makes a fuzzer of a target.

/// It first writes the target's seeds to where `cargo fuzz run` reads its corpus.
#[macro_export]
macro_rules! fuzz {
    ($target:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: skillyard_fuzz::$target.write_seeds(
                concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/", env!("CARGO_BIN_NAME")).as_ref()
            ),
            |input: &[u8]| drop((skillyard_fuzz::$target.check)(input))
        );
    };
}
