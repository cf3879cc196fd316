//! Code that uses a loss with a mistake gets no errors of its own.

loss_core::loss! {
    pub Huber(pred, target) {
        param delta = 1.0;
        delta * (pred - target) ** 2
    }
}

fn main() -> Result<(), loss_core::Error> {
    let huber = Huber::new(1.0)?.with_delta(Huber::default().delta())?;
    println!("{huber:?} {}", huber.value(0.5, 0.0));
    println!("{}", huber.batch(&[1.0], &[0.0]).weights(&[1.0]).value()?);
    Ok(())
}
