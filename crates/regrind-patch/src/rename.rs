//! Giving classes and members other names, wherever a body mentions them.

use regrind_codec::{ClassName, JavaStr, MethodDescriptor, Type};
use regrind_edit::attribute::{LocalVariableTable, LocalVariableTypeTable};
use regrind_edit::{CodeEditor, FrameType, Insn, Result};
use regrind_pool::{CallSite, Constant, DynamicConstant, FieldRef, MemberRef, MethodHandle, MethodRef};

use crate::operands::map_constants;

/// Decides on new names. It is shown every class and every member, and may refuse one.
pub(crate) trait Renamer {
    /// The new name of a class that is not an array.
    fn class(&mut self, name: &ClassName) -> Result<ClassName>;

    /// The new name of a member, which is given with its old names.
    fn member(&mut self, member: &MemberRef) -> Result<JavaStr>;

    fn class_or_array(&mut self, name: &ClassName) -> Result<ClassName> {
        if name.is_array() {
            Ok(JavaStr::from(self.descriptor(&Type::of_class(name)?)?).into())
        } else {
            self.class(name)
        }
    }

    fn descriptor(&mut self, descriptor: &Type) -> Result<Type> {
        let dimensions = descriptor.as_bytes().iter().take_while(|&&byte| byte == b'[').count();
        let [b'L', name @ .., b';'] = &descriptor.as_bytes()[dimensions..] else { return Ok(descriptor.clone()) };
        let name = self.class(&descriptor.as_java_str().slice_ref(name).into())?;
        Ok(JavaStr::from_bytes(&[&descriptor.as_bytes()[..=dimensions], name.as_bytes(), b";"].concat()).try_into()?)
    }

    fn method_descriptor(&mut self, descriptor: &MethodDescriptor) -> Result<MethodDescriptor> {
        let parameters =
            descriptor.parameters().map(|parameter| self.descriptor(&parameter)).collect::<Result<Vec<_>>>()?;
        Ok(MethodDescriptor::new(
            parameters,
            descriptor.return_type().map(|result| self.descriptor(&result)).transpose()?,
        ))
    }

    fn field(&mut self, field: &FieldRef) -> Result<FieldRef> {
        Ok(FieldRef::new(
            self.class(field.owner())?,
            self.member(&field.clone().into())?,
            self.descriptor(field.descriptor())?,
        ))
    }

    fn method(&mut self, method: &MethodRef) -> Result<MethodRef> {
        let (owner, name) = (self.class_or_array(method.owner())?, self.member(&method.clone().into())?);
        Ok(MethodRef::new(owner, name, self.method_descriptor(method.descriptor())?)
            .on_interface(method.is_on_interface()))
    }

    /// Not the arguments of a dynamic constant, which are constants of their own.
    fn constant(&mut self, constant: &Constant) -> Result<Option<Constant>> {
        Ok(Some(match constant {
            Constant::Class(name) => self.class_or_array(name)?.into(),
            Constant::MethodType(descriptor) => self.method_descriptor(descriptor)?.into(),
            Constant::MethodHandle(MethodHandle { kind, member }) => {
                let member = match member {
                    MemberRef::Field(field) => self.field(field)?.into(),
                    MemberRef::Method(method) => self.method(method)?.into(),
                };
                MethodHandle { kind: *kind, member }.into()
            }
            Constant::Dynamic(value) => {
                DynamicConstant::new(value.name(), self.descriptor(value.descriptor())?, value.bootstrap().clone())
                    .into()
            }
            _ => return Ok(None),
        }))
    }

    fn insn(&mut self, insn: &Insn) -> Result<Insn> {
        let renamed = match map_constants(insn, &mut |constant| self.constant(constant))? {
            Insn::Invokevirtual(method) => Insn::Invokevirtual(self.method(&method)?),
            Insn::Invokespecial(method) => Insn::Invokespecial(self.method(&method)?),
            Insn::Invokestatic(method) => Insn::Invokestatic(self.method(&method)?),
            Insn::Invokeinterface(method) => Insn::Invokeinterface(self.method(&method)?),
            Insn::Invokedynamic(site) => Insn::Invokedynamic(CallSite::new(
                site.name(),
                self.method_descriptor(site.descriptor())?,
                site.bootstrap().clone(),
            )),
            Insn::Multianewarray(array, dimensions) => Insn::Multianewarray(self.class_or_array(&array)?, dimensions),
            other => match (other.field(), other.class()) {
                (Some(field), _) => Insn::with_field(other.opcode(), self.field(field)?),
                (_, Some(class)) => Insn::with_class(other.opcode(), self.class_or_array(class)?),
                _ => None,
            }
            .unwrap_or(other),
        };
        Ok(renamed)
    }

    /// Renames within the instructions, the try ranges, the frames and the variables of `code`. The
    /// variables' generic types are dropped.
    fn code(&mut self, code: &mut CodeEditor<'_>) -> Result<()> {
        for (id, old) in code.insns()? {
            let new = self.insn(&old).map_err(|error| code.error_at(Some(id), error))?;
            if new != old {
                code.replace(id, new)?;
            }
        }
        for catch_type in code.try_catches_mut()?.iter_mut().filter_map(|entry| entry.catch_type.as_mut()) {
            *catch_type = self.class(catch_type)?;
        }
        for (label, stored) in code.stored_frames()? {
            let mut frame = stored.clone();
            for entry in frame.locals.iter_mut().chain(&mut frame.stack) {
                if let FrameType::Object(class) = entry {
                    *class = self.class_or_array(class)?;
                }
            }
            if frame != stored {
                code.declare_frame(label, frame);
            }
        }
        code.attributes_mut().remove::<LocalVariableTypeTable>();
        for variable in
            code.attributes_mut().get_mut::<LocalVariableTable>()?.into_iter().flat_map(|table| &mut table.variables)
        {
            variable.descriptor = self.descriptor(&variable.descriptor)?;
        }
        Ok(())
    }
}
