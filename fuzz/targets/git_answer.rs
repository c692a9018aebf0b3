#![no_main]

skillyard_fuzzers::fuzz!(GIT_ANSWER);
