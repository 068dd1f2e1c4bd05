//! Signatures from their text.

use std::str::FromStr;

use super::{ClassSignature, ClassType, MethodSignature, NamedType, TypeArgument, TypeParameter, TypeSignature};
use crate::{JavaStr, MAX_NESTING, SyntaxError, Type};

/// The error is what was expected at the parser's position.
type Parsed<T> = Result<T, &'static str>;

struct Parser<'a> {
    text: &'a JavaStr,
    position: usize,
    depth: u16,
}

impl Parser<'_> {
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.position).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, byte: u8, expected: &'static str) -> Parsed<()> {
        self.eat(byte).then_some(()).ok_or(expected)
    }

    fn repeat<T>(&mut self, more: impl Fn(&mut Self) -> bool, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        std::iter::from_fn(|| more(self).then(|| item(self))).collect()
    }

    /// One item or more between `<` and `>`, or none without them.
    fn bracketed<T>(&mut self, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if !self.eat(b'<') {
            return Ok(Vec::new());
        }
        if self.peek() == Some(b'>') {
            return Err("something between `<` and `>`");
        }
        self.repeat(|parser| !parser.eat(b'>'), item)
    }

    /// A name, which may hold slashes.
    fn name(&mut self) -> Parsed<JavaStr> {
        let start = self.position;
        while self.peek().is_some_and(|byte| !b".;[<>:".contains(&byte)) {
            self.position += 1;
        }
        self.text.get(start..self.position).filter(|name| !name.is_empty()).ok_or("a name")
    }

    fn any_type(&mut self) -> Parsed<TypeSignature> {
        match self.text.get(self.position..self.position + 1).and_then(|letter| Type::try_from(letter).ok()) {
            Some(primitive) => {
                self.position += 1;
                Ok(TypeSignature::Primitive(primitive))
            }
            None => self.reference_type(),
        }
    }

    fn reference_type(&mut self) -> Parsed<TypeSignature> {
        // An array may have 255 dimensions, whatever the limit on other nesting is.
        let cost = if self.peek() == Some(b'[') { 1 } else { 2 };
        if self.depth + cost > 2 * MAX_NESTING + 1 {
            return Err("less nesting");
        }
        self.depth += cost;
        let parsed = if self.eat(b'[') {
            TypeSignature::Array(Box::new(self.any_type()?))
        } else if self.eat(b'T') {
            let name = self.name()?;
            self.expect(b';', "`;`")?;
            TypeSignature::Variable(name)
        } else {
            TypeSignature::Class(self.class_type()?)
        };
        self.depth -= cost;
        Ok(parsed)
    }

    fn class_type(&mut self) -> Parsed<ClassType> {
        self.expect(b'L', "a type")?;
        let class = ClassType { outer: self.named_type()?, nested: self.repeat(|p| p.eat(b'.'), Self::named_type)? };
        self.expect(b';', "`;`").map(|()| class)
    }

    fn named_type(&mut self) -> Parsed<NamedType> {
        Ok(NamedType { name: self.name()?, arguments: self.bracketed(Self::type_argument)? })
    }

    // Scala passes primitives as type arguments, and as bounds.
    fn type_argument(&mut self) -> Parsed<TypeArgument> {
        Ok(match () {
            () if self.eat(b'*') => TypeArgument::Any,
            () if self.eat(b'+') => TypeArgument::Extends(self.any_type()?),
            () if self.eat(b'-') => TypeArgument::Super(self.any_type()?),
            () => TypeArgument::Exactly(self.any_type()?),
        })
    }

    fn type_parameter(&mut self) -> Parsed<TypeParameter> {
        let name = self.name()?;
        self.expect(b':', "`:`")?;
        let class_bound = matches!(self.peek(), Some(b'L' | b'T' | b'[')).then(|| self.reference_type()).transpose()?;
        Ok(TypeParameter { name, class_bound, interface_bounds: self.repeat(|p| p.eat(b':'), Self::any_type)? })
    }

    fn class_signature(&mut self) -> Parsed<ClassSignature> {
        Ok(ClassSignature {
            type_parameters: self.bracketed(Self::type_parameter)?,
            superclass: self.class_type()?,
            interfaces: self.repeat(|parser| parser.peek().is_some(), Self::class_type)?,
        })
    }

    fn method_signature(&mut self) -> Parsed<MethodSignature> {
        let type_parameters = self.bracketed(Self::type_parameter)?;
        self.expect(b'(', "`(`")?;
        Ok(MethodSignature {
            type_parameters,
            parameters: self.repeat(|parser| !parser.eat(b')'), Self::any_type)?,
            return_type: (!self.eat(b'V')).then(|| self.any_type()).transpose()?,
            throws: self.repeat(|parser| parser.eat(b'^'), Self::reference_type)?,
        })
    }
}

macro_rules! parsed {
    ($( $name:ident $what:literal $rule:ident; )*) => {$(
        impl TryFrom<&JavaStr> for $name {
            type Error = SyntaxError;

            fn try_from(text: &JavaStr) -> Result<Self, SyntaxError> {
                let mut parser = Parser { text, position: 0, depth: 0 };
                let whole = parser.$rule().and_then(|value| parser.peek().map_or(Ok(value), |_| Err("the end")));
                whole.map_err(|expected| SyntaxError::new(text.clone(), $what, expected, parser.position))
            }
        }

        impl FromStr for $name {
            type Err = SyntaxError;

            fn from_str(text: &str) -> Result<Self, SyntaxError> {
                Self::try_from(&JavaStr::from(text))
            }
        }
    )*};
}

parsed! {
    ClassSignature "a class signature" class_signature;
    MethodSignature "a method signature" method_signature;
    TypeSignature "a type signature" any_type;
}
