//! The shapes of a batch. Nothing broadcasts.

use super::Inputs;
use crate::memory::Shape;
use crate::{Buffer, Column, Declaration, Error, Float, Kind};

#[derive(Clone, Copy)]
pub(crate) struct Geometry<'a> {
    pub samples: Shape<'a>,
    /// The number of samples.
    pub count: usize,
    /// The length of the rows, or 0 if the signature has none.
    pub row_len: usize,
    /// The argument that set the shape of the samples.
    source: Named<'a>,
}

#[derive(Clone, Copy)]
struct Named<'a> {
    name: &'static str,
    shape: Shape<'a>,
    is_row: bool,
}

impl std::fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}` has shape {}", self.name, self.shape)
    }
}

impl<'a> Named<'a> {
    fn samples(self) -> Shape<'a> {
        Shape(&self.shape.0[..self.shape.0.len() - usize::from(self.is_row)])
    }
}

impl<'a> Inputs<'a> {
    /// Each argument with its name and kind.
    #[inline]
    pub(crate) fn arguments(
        &self,
    ) -> impl Iterator<Item = (&'static str, Kind, &'a Column<'a>)> + use<'a> {
        let Self { declaration, predictions, data, .. } = *self;
        (0..predictions.len() + data.len()).map(
            #[cfg_attr(optimised, inline(always))]
            move |argument| {
                let ((name, kind), column) = match argument.checked_sub(predictions.len()) {
                    None => (declaration.predictions[argument], &predictions[argument]),
                    Some(datum) => (declaration.data[datum], &data[datum]),
                };
                (name, kind, column)
            },
        )
    }
}

impl<'a> Geometry<'a> {
    pub fn of(inputs: &Inputs<'a>) -> Result<Self, Error> {
        let declaration = inputs.declaration;
        declaration.count_arguments(inputs.predictions.len() + inputs.data.len())?;
        let (wanted, given) = (declaration.predictions.len(), inputs.predictions.len());
        if wanted != given {
            return Err(refuse(
                declaration,
                format_args!("got {given} predictions, but needs {wanted}"),
            ));
        }
        let (mut source, mut first_row) = (None::<Named<'a>>, None::<(Named<'a>, usize)>);
        for (name, kind, column) in inputs.arguments() {
            let this = Named { name, shape: Shape(column.axes()), is_row: kind.is_row() };
            if kind.is_row() {
                let len = row_len(declaration, this, kind)?;
                if kind == Kind::Row {
                    let (first, first_len) = *first_row.get_or_insert((this, len));
                    if len != first_len {
                        return Err(refuse(
                            declaration,
                            format_args!("rows differ in length: {first}, but {this}"),
                        ));
                    }
                }
            }
            if column.is_shared() {
                check_shared(declaration, this)?;
            } else {
                agree(declaration, *source.get_or_insert(this), this)?;
            }
        }
        // Where every argument is shared, only the weights can say that there is more than one sample.
        let weights = inputs.weights.filter(|weights| !weights.is_shared());
        let source = source.unwrap_or(Named {
            name: if weights.is_some() { "weights" } else { "Shared" },
            shape: Shape(weights.map_or(&[], Column::axes)),
            is_row: false,
        });
        let (samples, row_len) = (source.samples(), first_row.map_or(0, |(_, len)| len));
        let geometry = Self { samples, count: samples.size(), row_len, source };
        if let Some(weights) = inputs.weights {
            geometry.check_per_sample(declaration, "weights", weights)?;
        }
        Ok(geometry)
    }

    /// Checks a column that has one number for each sample.
    pub fn check_per_sample(
        &self,
        declaration: &Declaration,
        name: &'static str,
        column: &Column<'_>,
    ) -> Result<(), Error> {
        let this = Named { name, shape: Shape(column.axes()), is_row: false };
        if column.is_shared() {
            check_shared(declaration, this)
        } else {
            agree(declaration, self.source, this)
        }
    }

    /// Indices travel as floats, which hold every integer only so far.
    #[inline]
    pub fn check_index_range<F: Float>(&self, declaration: &Declaration) -> Result<(), Error> {
        let (len, limit) = (self.row_len, 2.0 * F::INTEGRAL);
        if len as f64 > limit && declaration.arguments().any(|(_, kind)| kind == Kind::Index) {
            return Err(refuse(
                declaration,
                format_args!(
                    "rows of {len} are too long to be indexed in f32, whose limit is {limit}: use f64"
                ),
            ));
        }
        Ok(())
    }

    pub fn fit_values<F: Float>(
        &self,
        declaration: &Declaration,
        buffer: &mut Buffer<'_, F>,
    ) -> Result<(), Error> {
        if buffer.fit(self.samples) {
            return Ok(());
        }
        let (wanted, given) = (self.samples, Shape(buffer.axes()));
        Err(refuse(
            declaration,
            format_args!(
                "shapes differ: the samples have shape {wanted}, but the buffer for their losses has shape {given}"
            ),
        ))
    }
}

/// Gives each buffer the shape of its prediction.
pub(super) fn fit_derivative<F: Float>(
    inputs: &Inputs<'_>,
    what: &str,
    buffers: &mut [Buffer<'_, F>],
) -> Result<(), Error> {
    let (wanted, given) = (inputs.predictions.len(), buffers.len());
    if wanted != given {
        return Err(refuse(
            inputs.declaration,
            format_args!(
                "the {what} needs one buffer per prediction, which is {wanted}, but got {given}"
            ),
        ));
    }
    for ((name, _, column), buffer) in inputs.arguments().zip(buffers) {
        let wanted = Shape(column.axes());
        if !buffer.fit(wanted) {
            let given = Shape(buffer.axes());
            return Err(refuse(
                inputs.declaration,
                format_args!(
                    "shapes differ: `{name}` has shape {wanted}, but the buffer for its {what} has shape {given}"
                ),
            ));
        }
    }
    Ok(())
}

#[inline]
fn row_len(declaration: &Declaration, row: Named<'_>, kind: Kind) -> Result<usize, Error> {
    match (row.shape.0.last().map(|axis| axis.len), kind) {
        (None, _) => {
            Err(refuse(declaration, format_args!("{row}, but needs a last axis for its row")))
        }
        (Some(len), Kind::Fixed(fixed)) if len != fixed => Err(refuse(
            declaration,
            format_args!("{row}, but its last axis must have length {fixed}"),
        )),
        (Some(0), _) => Err(refuse(declaration, format_args!("{row}, but a row cannot be empty"))),
        (Some(len), _) => Ok(len),
    }
}

#[inline]
fn check_shared(declaration: &Declaration, this: Named<'_>) -> Result<(), Error> {
    if this.samples().0.is_empty() {
        return Ok(());
    }
    let one = if this.is_row { "row" } else { "number" };
    Err(refuse(declaration, format_args!("{this}, but as it is shared it must be one {one}")))
}

#[inline]
fn agree(declaration: &Declaration, first: Named<'_>, this: Named<'_>) -> Result<(), Error> {
    if first.samples() == this.samples() {
        Ok(())
    } else {
        Err(disagreement(declaration, first, this))
    }
}

#[cold]
fn disagreement(declaration: &Declaration, first: Named<'_>, this: Named<'_>) -> Error {
    let (a, b) = (first.samples(), this.samples());
    let rows = if first.is_row || this.is_row {
        format!("; the last axis of a row is not counted, so their samples are {a} and {b}")
    } else {
        String::new()
    };
    refuse(declaration, format_args!("shapes differ: {first}, but {this}{rows}"))
}

#[cold]
fn refuse(declaration: &Declaration, message: std::fmt::Arguments<'_>) -> Error {
    Error::shape(format!("{}: {message}", declaration.name))
}
