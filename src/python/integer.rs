//! Python's integers, of any size. PyO3's own conversion is for an earlier `num-bigint`.

use num_bigint::{BigInt, BigUint};
use num_traits::ToPrimitive;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyInt;

/// An integer of any size, which converts to and from a Python `int`.
pub(super) struct Int(pub BigInt);

impl From<BigUint> for Int {
    fn from(count: BigUint) -> Self {
        Self(count.into())
    }
}

impl Int {
    /// Converts the integer to an unsigned one. A negative integer is a `ValueError`.
    pub(crate) fn count(self) -> PyResult<BigUint> {
        self.0.try_into().map_err(|_| PyValueError::new_err("that cannot be negative"))
    }
}

impl<'py> IntoPyObject<'py> for Int {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    /// Converts to a Python `int`: directly if the value fits in 64 bits, and otherwise through its hexadecimal digits.
    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        match self.0.to_i64() {
            Some(small) => Ok(small.into_pyobject(py)?.into_any()),
            None => py.get_type::<PyInt>().call1((self.0.to_str_radix(16), 16)),
        }
    }
}

impl FromPyObject<'_, '_> for Int {
    type Error = PyErr;

    /// Converts from a Python `int`, or any object with `__index__`: directly if the value fits in 64 bits, and
    /// otherwise through its hexadecimal digits.
    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(small) = object.extract::<i64>() {
            return Ok(Self(small.into()));
        }
        let digits: String = object
            .py()
            .import("operator")?
            .call_method1("index", (object,))?
            .call_method1("__format__", ("x",))?
            .extract()?;
        BigInt::parse_bytes(digits.as_bytes(), 16).map(Self).ok_or_else(|| PyValueError::new_err("that is no integer"))
    }
}
