//! Functions on IP addresses and prefixes.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use num_bigint::BigInt;
use tfprobe_model::{Feature, Type};

use super::text::{on_strings, string_list};
use super::{Call, Function, Parameter};
use crate::eval::{EvalError, EvalResult};

pub(super) fn functions() -> Vec<Function> {
    let (prefix, number) = (|| Parameter::string("prefix"), Parameter::number);
    vec![
        Function::new("cidrhost", [prefix(), number("hostnum")], Type::String, cidrhost),
        Function::new(
            "cidrsubnet",
            [prefix(), number("newbits"), number("netnum")],
            Type::String,
            cidrsubnet,
        ),
        Function::new("cidrsubnets", [prefix()], Type::list(Type::String), cidrsubnets)
            .variadic(number("newbits")),
        on_strings("cidrnetmask", ["prefix"], Type::String, |[text]| match Prefix::parse(text)? {
            prefix if prefix.bits == 32 => Ok(prefix.address(!prefix.host_mask()).to_string()),
            _ => Err(EvalError::invalid("an IPv6 prefix has no netmask")),
        }),
        on_strings(
            "cidrcontains",
            ["containing_prefix", "contained_ip_or_prefix"],
            Type::Bool,
            cidrcontains,
        )
        .needs(Feature::TofuFunctions)
        .may_be_null(),
    ]
}

#[derive(Clone, Copy)]
struct Prefix {
    first: u128,
    length: u32,
    /// The number of bits in an address, which is 32 or 128.
    bits: u32,
}

fn low_bits(count: u32) -> u128 {
    u128::MAX.checked_shr(128 - count).unwrap_or(0)
}

/// Removes leading zeros. Engines read `010` as ten, where the standard parsers refuse it.
fn without_leading_zeros(address: &str) -> String {
    let fields = address.split_inclusive(['.', ':']).map(|field| {
        let digits = field.trim_end_matches(['.', ':']);
        &field[(digits.len() - digits.trim_start_matches('0').len())
            .min(digits.len().saturating_sub(1))..]
    });
    fields.collect()
}

impl Prefix {
    fn parse(text: &str) -> EvalResult<Self> {
        let malformed =
            || EvalError::invalid(format!("{text:?} is not a prefix such as 10.0.0.0/16"));
        let (address, length) = text.split_once('/').ok_or_else(malformed)?;
        let host = Self::parse_address(address)?.ok_or_else(malformed)?;
        let length =
            length.parse().ok().filter(|bits| *bits <= host.bits && !length.starts_with('+'));
        let prefix = Self { length: length.ok_or_else(malformed)?, ..host };
        Ok(Self { first: prefix.first & !prefix.host_mask(), ..prefix })
    }

    /// Parses an address as the prefix that holds only that address.
    fn parse_address(text: &str) -> EvalResult<Option<Self>> {
        let (first, bits) = match without_leading_zeros(text).parse() {
            Ok(IpAddr::V4(address)) => (address.to_bits().into(), 32),
            Ok(IpAddr::V6(address)) if address.to_ipv4_mapped().is_none() => {
                (address.to_bits(), 128)
            }
            Ok(IpAddr::V6(_)) => return Err(mapped()),
            Err(_) => return Ok(None),
        };
        Ok(Some(Self { first, length: bits, bits }))
    }

    fn host_mask(self) -> u128 {
        low_bits(self.bits - self.length)
    }

    fn last(self) -> u128 {
        self.first | self.host_mask()
    }

    fn address(self, number: u128) -> IpAddr {
        match self.bits {
            32 => Ipv4Addr::from_bits(number as u32).into(),
            _ => Ipv6Addr::from_bits(number).into(),
        }
    }

    /// Returns the first subnet whose prefix is longer by `new_bits`.
    fn extended(self, new_bits: u64) -> EvalResult<Self> {
        let length =
            u32::try_from(new_bits + u64::from(self.length)).ok().filter(|bits| *bits <= self.bits);
        let too_long =
            || EvalError::invalid(format!("{self} cannot be extended by {new_bits} bits"));
        Ok(Self { length: length.ok_or_else(too_long)?, ..self })
    }

    /// Refuses a result that arithmetic has moved among the IPv4-mapped addresses.
    fn unless_mapped(self) -> EvalResult<Self> {
        if self.first >> 32 == 0xffff { Err(mapped()) } else { Ok(self) }
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address(self.first), self.length)
    }
}

fn mapped() -> EvalError {
    EvalError::not_computable("engines treat an IPv4 address inside IPv6 as either")
}

fn unchecked() -> EvalError {
    EvalError::not_computable("engines do not check a number that is so far out of range")
}

fn whole_number(call: &Call, position: usize) -> EvalResult<BigInt> {
    let fraction =
        || EvalError::invalid(format!("argument {} must be a whole number", position + 1));
    call.number(position)?.to_integer().ok_or_else(fraction)
}

/// Returns a host's address. A negative number counts back from the end.
fn cidrhost(call: &Call) -> EvalResult {
    let number = whole_number(call, 1)?;
    let prefix = Prefix::parse(call.string(0)?)?;
    let offset =
        if number < BigInt::ZERO { &number + prefix.host_mask() + 1 } else { number.clone() };
    match u128::try_from(offset).ok().filter(|offset| *offset <= prefix.host_mask()) {
        Some(offset) => {
            let host = Prefix { first: prefix.first | offset, ..prefix }.unless_mapped()?;
            Ok(host.address(host.first).to_string().into())
        }
        None if number > i64::MAX.into() => Err(unchecked()),
        None => Err(EvalError::invalid(format!("{prefix} has no host number {number}"))),
    }
}

fn cidrsubnet(call: &Call) -> EvalResult {
    let (new_bits, number) = (call.integer(1)?, whole_number(call, 2)?);
    let prefix = Prefix::parse(call.string(0)?)?;
    let subnet = prefix.extended(new_bits.try_into().map_err(|_| unchecked())?)?;
    let highest = low_bits(subnet.length - prefix.length);
    match u128::try_from(&number).ok().filter(|number| *number <= highest) {
        Some(number) => {
            let offset = number.checked_shl(subnet.bits - subnet.length).unwrap_or(0);
            Ok(Prefix { first: subnet.first | offset, ..subnet }
                .unless_mapped()?
                .to_string()
                .into())
        }
        None if u64::try_from(&number).is_err() => Err(unchecked()),
        None => {
            Err(EvalError::invalid(format!("{new_bits} new bits have no room for subnet {number}")))
        }
    }
}

/// Allocates consecutive subnets. Each subnet starts at the first boundary of its size after the
/// one before.
fn cidrsubnets(call: &Call) -> EvalResult {
    let prefix = Prefix::parse(call.string(0)?)?;
    let mut subnets = Vec::new();
    // Engines take the address zero for a sign that they have run past the end.
    let mut free = Some(prefix.first).filter(|first| *first != 0);
    for position in 1..call.arguments.len() {
        let new_bits = call.integer(position)?;
        let most = if call.environment.has(Feature::WideSubnets) { 128 } else { 32 };
        if !(1..=most).contains(&new_bits) {
            return Err(EvalError::invalid(format!("`newbits` must be from 1 to {most}")));
        }
        let subnet = prefix.extended(new_bits.unsigned_abs())?;
        let first = free.and_then(|free| free.checked_next_multiple_of(subnet.host_mask() + 1));
        let full =
            || EvalError::invalid(format!("{prefix} has no room left for subnet {position}"));
        let subnet = Prefix {
            first: first.filter(|address| *address <= prefix.last()).ok_or_else(full)?,
            ..subnet
        };
        free = subnet.last().checked_add(1);
        subnets.push(subnet.unless_mapped()?.to_string());
    }
    Ok(string_list(subnets))
}

fn cidrcontains([outer, inner]: [&str; 2]) -> EvalResult<bool> {
    let outer = Prefix::parse(outer)?;
    let inner = Prefix::parse_address(inner)?.map_or_else(|| Prefix::parse(inner), Ok)?;
    if outer.bits != inner.bits {
        return Err(EvalError::invalid("one address is IPv4, and the other IPv6"));
    }
    Ok(outer.first <= inner.first && inner.last() <= outer.last())
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn subnets_are_carved_out() {
        examples::tofu(
            r#"
            cidrsubnet("010.0.9.9/16", 8, 2) => "10.0.2.0/24"
            cidrsubnet("fd00::/56", 8, 2) => "fd00:0:0:2::/64"
            cidrsubnet("10.0.0.0/16", 8, 256) => error
            cidrsubnet("10.0.0.0/16", 17, 0) => error
            cidrsubnets("10.1.0.0/16", 4, 8, 4) => ["10.1.0.0/20","10.1.16.0/24","10.1.32.0/20"]
            cidrsubnets("10.1.0.0/16", 1, 1, 1) => error
            cidrsubnets("0.0.0.0/0", 1) => error
            cidrsubnets("fd00::/16", 40) => error
            cidrsubnet("10.0.0.0/16", 8, -1) => not computable
            "#,
        );
    }

    #[test]
    fn hosts_are_found() {
        examples::tofu(
            r#"
            cidrhost("10.0.0.0/24", -2) => "10.0.0.254"
            cidrhost("fd00::/64", 5) => "fd00::5"
            cidrhost("10.0.0.0/24", 256) => error
            cidrnetmask("172.16.0.0/12") => "255.240.0.0"
            cidrnetmask("fd00::/12") => error
            cidrnetmask("nope") => error
            [cidrcontains("10.0.0.0/8", "10.1.2.3"), cidrcontains("10.0.0.0/8", "10.0.0.0/7")] => [true,false]
            cidrcontains("10.0.0.0/8", "::1") => error
            "#,
        );
        examples::terraform("1.15.5", r#"cidrcontains("10.0.0.0/8", "10.1.2.3") => error"#);
    }
}
