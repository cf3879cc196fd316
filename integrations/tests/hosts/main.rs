//! Each behaviour is written once, and tested in both hosts, by the kernel and by operations.

mod burn_rig;
mod candle_rig;
mod catalogue;
mod faults;
mod graph;
mod results;
mod rig;

/// Makes a test of each generic function for each host and path.
macro_rules! everywhere {
    ($($test:ident)*) => {$(
        mod $test {
            use crate::{burn_rig::Burn, candle_rig::Candle, rig::Path};

            #[test]
            fn candle_kernel() {
                super::$test::<Candle>(Path::Kernel);
            }

            #[test]
            fn candle_operations() {
                super::$test::<Candle>(Path::Operations);
            }

            #[test]
            fn burn_kernel() {
                super::$test::<Burn>(Path::Kernel);
            }

            #[test]
            fn burn_operations() {
                super::$test::<Burn>(Path::Operations);
            }
        }
    )*};
}
use everywhere;
