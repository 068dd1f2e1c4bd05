//! Verifying the classes that were assembled, with the findings traced back to their lines.

use std::collections::HashMap;

use rayon::prelude::*;
use regrind_codec::{ClassFile, ClassName};
use regrind_edit::{ClassInfo, Hierarchy};
use regrind_text::{Diagnostics, Severity};
use regrind_verify::{Verification, Verifier};

use super::TextError;
use super::assembler::Done;
use super::selection::ITEMS_PER_TASK;

/// The bytes of the classes that are about to be written.
struct Output<'a>(HashMap<&'a ClassName, &'a [u8]>);

impl Hierarchy for Output<'_> {
    fn lookup(&self, name: &ClassName) -> regrind_edit::Result<Option<ClassInfo>> {
        self.class_file(name)?.as_ref().map(ClassInfo::of).transpose()
    }

    fn class_file(&self, name: &ClassName) -> regrind_edit::Result<Option<ClassFile>> {
        Ok(self.0.get(name).map(ClassFile::parse).transpose()?)
    }
}

/// Adds to the warnings of each class that is not as in the base, and returns its mistakes.
pub(super) fn verify_all(done: &mut [Done<'_>], others: &(dyn Hierarchy + Sync)) -> Vec<Result<(), TextError>> {
    // Of several classes with one name, that at the default path counts, not a versioned variant.
    let (elsewhere, at_default): (Vec<_>, Vec<_>) =
        done.iter().partition(|done| done.job.text.declared_path().is_some());
    let classes = elsewhere.into_iter().chain(at_default).map(|done| (done.job.text.name(), &done.assembled.bytes[..]));
    let hierarchy = Output(classes.collect()).or(others);
    let verifier = Verifier::new(&hierarchy);
    let verify = |Done { is_as_in_base, original, assembled, .. }: &Done<'_>| match original {
        _ if *is_as_in_base => Ok(Verification::default()),
        Some(original) => verifier.verify_change(original, &assembled.bytes),
        None => verifier.verify(&assembled.bytes),
    };
    let verifications: Vec<_> = done.par_iter().with_max_len(ITEMS_PER_TASK).map(verify).collect();
    drop(verifier);

    let report = |(Done { job, assembled, .. }, verification): (&mut Done<'_>, regrind_edit::Result<Verification>)| {
        let Verification { findings, warnings, old_findings, .. } =
            verification.map_err(|error| job.text.error(error))?;
        let warnings = job.text.locate(assembled, Severity::Warning, warnings.iter().chain(&old_findings));
        assembled.warnings.extend(warnings);
        Diagnostics::of(job.text.locate(assembled, Severity::Error, &findings)).map_or(Ok(()), |all| Err(all.into()))
    };
    done.par_iter_mut().zip(verifications).map(report).collect()
}
