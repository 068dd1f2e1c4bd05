//! Rebuilding the pool of a finished class with only the constants that it uses.
//!
//! Constants keep their order, so no index rises: an `ldc` stays one, and no code moves.

use std::ops::Range;

use foldhash::HashMap;
use regrind_codec::attribute::{AttributeList, BootstrapMethod, BootstrapMethods, TypedAttribute};
use regrind_codec::index::{BootstrapIndex, PoolIndex};
use regrind_codec::layout::{self, Step, Value};
use regrind_codec::{ClassFile, Constant, ConstantPool, EncodeError, JavaStr};
use regrind_pool::PoolBuilder;

use crate::{Error, Result};

/// A user's typed attribute does not say where its indices are, so they cannot be changed afterwards.
/// It is written against a pool of its own, the pinned one, which becomes the start of the compact pool.
/// Until then its name starts with this byte, which no modified UTF-8 has.
const PINNED: u8 = 0xFF;

pub(crate) fn pinned_name(name: &JavaStr) -> JavaStr {
    JavaStr::from_bytes(&[&[PINNED], name.as_bytes()].concat())
}

pub(super) fn is_pinned(name: &[u8]) -> bool {
    name.starts_with(&[PINNED])
}

/// An index outside the pool and the bootstrap methods.
struct Use {
    span: Range<usize>,
    index: PoolIndex,
}

/// Fails, with the reason, if the class has to keep its pool.
pub(super) fn compact(class: &[u8], pinned: PoolBuilder) -> Result<Vec<u8>> {
    let file = ClassFile::parse(class)?;
    let old = &file.constant_pool;
    let is_table = |name| old.utf8(name).is_ok_and(|name| name == BootstrapMethods::NAME);
    let table = file.attributes.iter().enumerate().find(|(_, raw)| is_table(raw.name()));
    let bootstraps = file.attributes.get::<BootstrapMethods>(old)?.map(|table| table.methods).unwrap_or_default();
    let (uses, pinned_names) = find_uses(class, old, table.map(|(position, _)| position))?;

    let mut pinned_attributes = AttributeList::new();
    let pool = pinned.finish(&mut pinned_attributes)?;
    let pinned_table = pinned_attributes.get::<BootstrapMethods>(&pool)?;
    let mut new_table = pinned_table.map(|table| table.methods).unwrap_or_default();

    let mut used = Used::new(old, &bootstraps);
    uses.iter().try_for_each(|place| used.mark(place.index))?;
    let keeps_table = used.bootstraps.contains(&true) || !new_table.is_empty();
    let table_name = table.map(|(_, raw)| PoolIndex::from(raw.name())).filter(|_| keeps_table);
    table_name.into_iter().try_for_each(|name| used.mark(name))?;
    let mut order = Vec::from_iter(old.indices().filter(|index| used.constants[usize::from(index.0)].is_some()));
    if pool.slots() > 0 {
        // Behind the pinned constants indices can rise after all, so the operands of `ldc` go first.
        let narrow = foldhash::HashSet::from_iter(uses.iter().filter(|at| at.span.len() == 1).map(|at| at.index));
        order.sort_by_key(|index| !narrow.contains(index));
    }
    for name in pinned_names {
        if let Some(Constant::Utf8 { text }) = &mut used.constants[usize::from(name.0)] {
            *text = JavaStr::from_bytes(&text.as_bytes()[usize::from(is_pinned(text.as_bytes()))..]);
        }
    }

    let numbering = Numbering::new(&mut used, &order, &pool, new_table.len())?;
    let mut pool = numbering.fill(pool, used.constants, &order)?;
    for (old, _) in bootstraps.iter().zip(&used.bootstraps).filter(|(_, is_used)| **is_used) {
        let arguments = old.arguments.iter().map(|&argument| numbering.index(argument)).collect();
        new_table.push(BootstrapMethod { method: numbering.index(old.method), arguments });
    }

    let mut file = ClassFile::parse(numbering.renumbered(class, &uses)?)?;
    let (mut attributes, mut new_table) = (AttributeList::new(), Some(BootstrapMethods { methods: new_table }));
    for (position, raw) in file.attributes.iter().enumerate() {
        match new_table.take_if(|_| table.is_some_and(|(own, _)| own == position)) {
            Some(new_table) if keeps_table => attributes.push(numbering.index(raw.name()), &new_table)?,
            Some(_) => {}
            None => attributes.push_raw(raw.name(), raw.body())?,
        }
    }
    if let Some(new_table) = new_table.filter(|_| keeps_table) {
        let name = Constant::Utf8 { text: BootstrapMethods::NAME.into() };
        let name = pool.find_utf8(BootstrapMethods::NAME.as_bytes()).map_or_else(|| pool.push(name), Ok)?;
        attributes.push(name, &new_table)?;
    }
    (file.constant_pool, file.attributes) = (pool, attributes);
    Ok(file.to_bytes()?)
}

/// The uses, and the names of the pinned attributes. `table` is the position of `BootstrapMethods`.
fn find_uses(class: &[u8], pool: &ConstantPool, table: Option<usize>) -> Result<(Vec<Use>, Vec<PoolIndex>)> {
    let (mut uses, mut pinned, mut obstacle) = (Vec::<Use>::new(), Vec::new(), None);
    layout::walk(class, |field| match (field.path.steps(), field.value) {
        ([Step::Field("constant_pool"), ..], _) => {}
        ([Step::Field("attributes"), Step::Item(position), ..], _) if Some(*position) == table => {}
        (steps, Value::Index(index)) if index.0 != 0 => {
            let is_name = matches!(steps, [.., Step::Field("attributes"), Step::Item(_), Step::Field("name")]);
            pinned.extend((is_name && pool.utf8_bytes(index.into()).is_ok_and(is_pinned)).then_some(index));
            uses.push(Use { span: field.span, index });
        }
        ([.., Step::Field("body")], _) if obstacle.is_none() => {
            let name = uses.last().and_then(|name| pool.utf8(name.index.into()).ok()).unwrap_or_default();
            let problem = format!("the unknown attribute {name} may hold pool indices");
            obstacle = (!is_pinned(name.as_bytes())).then(|| Error::other(problem));
        }
        (_, Value::Malformed(cause)) if obstacle.is_none() => obstacle = Some(cause.into()),
        _ => {}
    })?;
    obstacle.map_or(Ok((uses, pinned)), Err)
}

/// Replaces each index in `constant` by what `map` makes of it.
fn map_indices(constant: &mut Constant, mut map: impl FnMut(PoolIndex) -> PoolIndex) {
    use Constant::*;
    match constant {
        Class { name: text }
        | String { text }
        | MethodType { descriptor: text }
        | Module { name: text }
        | Package { name: text } => *text = map((*text).into()).into(),
        Fieldref { class, name_and_type }
        | Methodref { class, name_and_type }
        | InterfaceMethodref { class, name_and_type } => {
            (*class, *name_and_type) = (map((*class).into()).into(), map((*name_and_type).into()).into());
        }
        NameAndType { name, descriptor } => {
            (*name, *descriptor) = (map((*name).into()).into(), map((*descriptor).into()).into());
        }
        MethodHandle { reference, .. } => *reference = map(*reference),
        Dynamic { name_and_type, .. } | InvokeDynamic { name_and_type, .. } => {
            *name_and_type = map((*name_and_type).into()).into();
        }
        _ => {}
    }
}

fn bootstrap_of(constant: &mut Constant) -> Option<&mut BootstrapIndex> {
    match constant {
        Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. } => Some(bootstrap),
        _ => None,
    }
}

/// Whether it refers to nothing, so that an equal one anywhere can stand in for it.
fn is_leaf(constant: &Constant) -> bool {
    use Constant::{Double, Float, Integer, Long, Utf8};
    matches!(constant, Utf8 { .. } | Integer { .. } | Float { .. } | Long { .. } | Double { .. })
}

/// What can be reached from the uses.
struct Used<'a> {
    pool: &'a ConstantPool,
    table: &'a [BootstrapMethod],
    /// By their old indices.
    constants: Vec<Option<Constant>>,
    bootstraps: Vec<bool>,
    pending: Vec<PoolIndex>,
}

impl<'a> Used<'a> {
    fn new(pool: &'a ConstantPool, table: &'a [BootstrapMethod]) -> Self {
        let (constants, bootstraps) = (vec![None; pool.slots() + 1], vec![false; table.len()]);
        Self { pool, table, constants, bootstraps, pending: Vec::new() }
    }

    fn mark(&mut self, index: PoolIndex) -> Result<()> {
        self.pending.push(index);
        while let Some(index) = self.pending.pop() {
            if self.constants.get(usize::from(index.0)).is_some_and(Option::is_some) {
                continue;
            }
            let mut constant = self.pool.get(index)?;
            map_indices(&mut constant, |part| {
                self.pending.push(part);
                part
            });
            if let Some(&mut number) = bootstrap_of(&mut constant) {
                let position = usize::from(number.0);
                let bootstrap = self.table.get(position).ok_or(regrind_pool::PoolError::NoSuchBootstrap(number))?;
                if !std::mem::replace(&mut self.bootstraps[position], true) {
                    self.pending.extend(bootstrap.arguments.iter().copied().chain([bootstrap.method.into()]));
                }
            }
            self.constants[usize::from(index.0)] = Some(constant);
        }
        Ok(())
    }
}

/// The new number of each constant and bootstrap method that is used, by its old one.
struct Numbering {
    constants: Vec<PoolIndex>,
    bootstraps: Vec<BootstrapIndex>,
}

impl Numbering {
    /// Takes each constant that repeats another out of `used`.
    fn new(used: &mut Used<'_>, order: &[PoolIndex], pinned: &ConstantPool, pinned_bootstraps: usize) -> Result<Self> {
        let narrow = |number: usize| u16::try_from(number).map_err(|_| EncodeError::PoolFull);
        let mut leaves = HashMap::from_iter(pinned.iter().filter(|(_, own)| is_leaf(own)).map(|(at, own)| (own, at)));
        let (mut constants, mut next) = (vec![PoolIndex(0); used.constants.len()], pinned.slots() + 1);
        for old in order.iter().map(|index| usize::from(index.0)) {
            let Some(constant) = &used.constants[old] else { continue };
            let fresh = PoolIndex(narrow(next)?);
            constants[old] = if is_leaf(constant) { *leaves.entry(constant.clone()).or_insert(fresh) } else { fresh };
            match constants[old] == fresh {
                true => next += constant.kind().slots(),
                false => used.constants[old] = None,
            }
        }
        let (mut bootstraps, mut next) = (Vec::new(), pinned_bootstraps);
        for &is_used in &used.bootstraps {
            bootstraps.push(BootstrapIndex(narrow(next)?));
            next += usize::from(is_used);
        }
        Ok(Self { constants, bootstraps })
    }

    fn index<Index: From<PoolIndex> + Into<PoolIndex>>(&self, old: Index) -> Index {
        self.constants[usize::from(old.into().0)].into()
    }

    fn fill(
        &self,
        mut pool: ConstantPool,
        mut used: Vec<Option<Constant>>,
        order: &[PoolIndex],
    ) -> Result<ConstantPool> {
        for mut constant in order.iter().filter_map(|index| used[usize::from(index.0)].take()) {
            map_indices(&mut constant, |part| self.index(part));
            if let Some(bootstrap) = bootstrap_of(&mut constant) {
                *bootstrap = self.bootstraps[usize::from(bootstrap.0)];
            }
            pool.push::<PoolIndex>(constant)?;
        }
        Ok(pool)
    }

    fn renumbered(&self, class: &[u8], uses: &[Use]) -> Result<Vec<u8>> {
        let mut class = class.to_vec();
        for Use { span, index } in uses {
            match (&mut class[span.clone()], self.index(*index).0.to_be_bytes()) {
                ([narrow], [0, low]) => *narrow = low,
                (wide @ [_, _], new) => wide.copy_from_slice(&new),
                _ => return Err(Error::other("its own attributes and `ldc` need more than the first 255 indices")),
            }
        }
        Ok(class)
    }
}
