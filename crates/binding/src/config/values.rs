//! The table `[values]` of `pertinent.toml`: bounds on numbers, and the program's types for sorts.

use pertinent_spec::decimal;

use super::Located;
use super::reader::{ConfigReader, TomlValue};

/// One entry of `[values]`.
#[derive(Clone, Debug, Default)]
pub struct ValueConfig {
    /// The name of a sort, or of a parameter as in `Wallet.deposit.1`.
    pub name: Located<String>,
    /// The least number that tests may use, as it was written.
    pub min: Option<Located<String>>,
    /// The greatest number that tests may use, as it was written.
    pub max: Option<Located<String>>,
    /// The program has the sort's whole numbers as decimals, with this many places after the point.
    pub scale: Option<u32>,
    /// How far a decimal result may be from the expected one.
    pub tolerance: Option<f64>,
    /// The program's enumeration for a sort of constants.
    pub enumeration: Option<String>,
    /// The program's name for each argument of the sort's one generator.
    pub fields: Option<Vec<String>>,
    /// The program's type for a number or a record.
    pub type_name: Option<String>,
}

impl ConfigReader {
    pub(super) fn value(&mut self, name: Located<String>, table: &TomlValue) -> ValueConfig {
        let [min, max, enumeration, fields, type_name, scale, tolerance] =
            self.keys(table, ["min", "max", "enum", "fields", "type", "scale", "tolerance"]);
        ValueConfig {
            name,
            min: min.and_then(|number| self.numeral(number)),
            max: max.and_then(|number| self.numeral(number)),
            scale: scale.and_then(|number| self.scale(number)),
            tolerance: tolerance.and_then(|number| self.tolerance(number)),
            enumeration: self.optional_string(enumeration).map(|name| name.value),
            fields: fields.map(|names| self.bare_strings(names)),
            type_name: self.optional_string(type_name).map(|name| name.value),
        }
    }

    fn scale(&mut self, value: &TomlValue) -> Option<u32> {
        if let Ok(places) = u32::try_from(self.integer(value)?)
            && places <= decimal::PLACES
        {
            return Some(places);
        }
        let help = format!(
            "it counts the places after the point, up to {}: hundredths are `scale = 2`",
            decimal::PLACES
        );
        self.error(self.span(value), "this is no `scale`", help);
        None
    }

    fn tolerance(&mut self, value: &TomlValue) -> Option<f64> {
        if let Ok(tolerance) = self.numeral(value)?.value.parse()
            && (0.0..1.0).contains(&tolerance)
        {
            return Some(tolerance);
        }
        let help = "write a number from 0 to below 1, such as `1e-6`";
        self.error(self.span(value), "this is no `tolerance`", help);
        None
    }
}
