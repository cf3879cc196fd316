//! The data of the examples: Edgar Anderson's measurements of 150 irises, from R. A. Fisher, "The use
//! of multiple measurements in taxonomic problems", 1936, as scikit-learn bundles them.

/// Some of the flowers.
#[derive(Clone, Debug, Default)]
pub struct Flowers {
    /// Sepal length and width, then petal length and width, in centimetres.
    pub measurements: Vec<[f64; 4]>,
    /// The species, from 0 to 2.
    pub species: Vec<u32>,
}

impl Flowers {
    /// All 150.
    pub fn all() -> Self {
        Self::chosen(|_| true)
    }

    /// 120 to train on, and every fifth flower held out.
    pub fn split() -> (Self, Self) {
        (Self::chosen(|index| index % 5 != 0), Self::chosen(|index| index % 5 == 0))
    }

    fn chosen(is_chosen: impl Fn(usize) -> bool) -> Self {
        let mut flowers = Self::default();
        let lines = include_str!("../../examples/data/iris.csv").lines().skip(1).enumerate();
        for (_, line) in lines.filter(|&(index, _)| is_chosen(index)) {
            let fields: Vec<f64> =
                line.split(',').map(|it| it.parse().expect("a number")).collect();
            flowers.measurements.push([fields[0], fields[1], fields[2], fields[3]]);
            flowers.species.push(fields[4] as u32);
        }
        flowers
    }

    /// The measurements in one row after another, less the size of a typical flower.
    pub fn features(&self) -> Vec<f32> {
        let centred = |flower: &[f64; 4]| [0, 1, 2, 3].map(|i| flower[i] - [6.0, 3.0, 4.0, 1.0][i]);
        self.measurements.iter().flat_map(centred).map(|x| x as f32).collect()
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/rust-hosts.md")]
mod manual {}
