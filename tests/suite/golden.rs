//! The golden files are what the generator makes.

use regrind::testing::assert_golden;
use regrind_tests::{golden, tree};

#[test]
fn golden_files_are_up_to_date() {
    let wanted = golden::generate().unwrap();
    for (path, bytes) in &wanted {
        assert_golden(golden::directory().join(path), bytes, golden::REBUILD);
    }
    assert_eq!(tree::drift(&golden::directory(), &wanted).unwrap(), [], "run `{}`", golden::REBUILD);
}
