//! The soak's Rust reader. For each byte of input it writes its ordered time, and whether it is fast.

use std::io::{stdin, stdout, Read, Result, Write};

fn main() -> Result<()> {
    while stdin().read(&mut [0])? == 1 {
        let mut answer = fastclock::Instant::now()
            .monotonic_ns()
            .to_le_bytes()
            .to_vec();
        answer.push(fastclock::is_fast().into());
        stdout().write_all(&answer)?;
        stdout().flush()?;
    }
    Ok(())
}
