//! Branches, loops and `try`, with labels of their own.

use regrind_codec::ClassName;
use regrind_edit::{Insn, Insns, Label, TryCatch};

use crate::Generate;

macro_rules! conditions {
    ($( $(#[$meta:meta])* $name:ident unless $jump:ident, )*) => {
        /// What a branch or a loop tests, and takes off the stack.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Condition { $( $(#[$meta])* $name, )* }

        impl Condition {
            /// The jump that is taken when the condition does not hold.
            fn jump_unless(self, target: Label) -> Insn {
                match self { $( Self::$name => Insn::$jump(target), )* }
            }
        }
    };
}

conditions! {
    /// An `int` is not 0, or a `boolean` is true.
    True unless Ifeq,
    /// An `int` is 0, or a `boolean` is false.
    False unless Ifne,
    /// An `int` is below 0, as after `lcmp` of a smaller number with a larger.
    Negative unless Ifge,
    /// An `int` is 0 or more.
    NotNegative unless Iflt,
    /// An `int` is above 0.
    Positive unless Ifle,
    /// An `int` is 0 or less.
    NotPositive unless Ifgt,
    /// Of two `int`s, the first equals the second.
    Equal unless IfIcmpne,
    /// Of two `int`s, the first differs from the second.
    NotEqual unless IfIcmpeq,
    /// Of two `int`s, the first is less.
    Less unless IfIcmpge,
    /// Of two `int`s, the first is not greater.
    LessOrEqual unless IfIcmpgt,
    /// Of two `int`s, the first is greater.
    Greater unless IfIcmple,
    /// Of two `int`s, the first is not less.
    GreaterOrEqual unless IfIcmplt,
    /// A reference is `null`.
    Null unless Ifnonnull,
    /// A reference is not `null`.
    NotNull unless Ifnull,
    /// Two references are to one object.
    Same unless IfAcmpne,
    /// Two references are not to one object.
    NotSame unless IfAcmpeq,
}

pub(crate) fn if_else(condition: Condition, then: Insns, otherwise: Insns) -> Insns {
    let (other, end) = (Label::new(), Label::new());
    let then = if otherwise.is_empty() { then } else { jumping(then, end) };
    Insns::from(condition.jump_unless(other)).then(then).label(other).then(otherwise).label(end)
}

pub(crate) fn while_loop(test: Insns, condition: Condition, body: Insns) -> Insns {
    let (top, end) = (Label::new(), Label::new());
    Insns::new().label(top).then(test).insn(condition.jump_unless(end)).then(jumping(body, top)).label(end)
}

pub(crate) fn switch(cases: Vec<(i32, Insns)>, default: Insns) -> Insns {
    let (otherwise, end) = (Label::new(), Label::new());
    let targets: Vec<_> = cases.iter().map(|&(key, _)| (key, Label::new())).collect();
    let bodies: Insns = cases
        .into_iter()
        .zip(&targets)
        .map(|((_, body), &(_, label))| Insns::new().label(label).then(jumping(body, end)))
        .collect();
    Insns::from(dispatch(targets, otherwise)).then(bodies).label(otherwise).then(default).label(end)
}

/// A `tableswitch` if the keys are distinct and at least half fill their range, and else a `lookupswitch`.
pub(crate) fn dispatch(mut cases: Vec<(i32, Label)>, default: Label) -> Insn {
    cases.sort_by_key(|&(key, _)| key);
    let is_distinct = cases.is_sorted_by(|first, second| first.0 < second.0);
    match (cases.first(), cases.last()) {
        (Some(&(low, _)), Some(&(high, _))) if is_distinct && (high.abs_diff(low) as usize) < 2 * cases.len() => {
            let target = |key| cases.binary_search_by_key(&key, |&(key, _)| key).map_or(default, |at| cases[at].1);
            Insn::Tableswitch(Box::new(regrind_edit::TableSwitch {
                low,
                targets: (low..=high).map(target).collect(),
                default,
            }))
        }
        _ => Insn::Lookupswitch(Box::new(regrind_edit::LookupSwitch { cases, default })),
    }
}

pub(crate) fn try_catch(body: Insns, catch_type: Option<ClassName>, on_caught: Insns) -> Insns {
    let [start, end, handler, done] = [(); 4].map(|()| Label::new());
    let guarded = jumping(Insns::new().label(start).then(body).label(end), done);
    // Behind the body's own ranges, which are the inner ones.
    guarded.try_catch(TryCatch::new(start, end, handler, catch_type)).label(handler).then(on_caught).label(done)
}

fn jumping(code: Insns, target: Label) -> Insns {
    code.then_if_reached(Insn::Goto(target))
}
