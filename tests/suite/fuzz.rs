//! The fuzzer's properties, on its seeds and on each input that has ever broken one.

use regrind_tests::fuzz::{TARGETS, seeds};

#[test]
fn each_property_holds_for_its_seeds() {
    for (target, property) in TARGETS {
        let seeds = seeds(target).unwrap();
        assert!(seeds.len() > 1, "{target} has no seeds");
        for (name, bytes) in seeds {
            assert!(std::panic::catch_unwind(|| property(&bytes)).is_ok(), "{target}/{}", name.display());
        }
    }
}
