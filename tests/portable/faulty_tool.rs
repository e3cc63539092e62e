//! A tool that goes wrong in the way that its first argument names, on any system.
//!
//! | Arguments | With a float division in FILE | Or else with a multiplication |
//! |---|---|---|
//! | `crash FILE [FLAGS]` | writes to null, if a flag is `--fold` | runs an illegal instruction |
//! | `check FILE` | exits 0 | exits 1 |
//! | `hang FILE` | starts a child that keeps appending to `heartbeat`, and waits | |
//! | `hog FILE` | takes 400 MB, and waits | |

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, hint, thread};

const OP_F_MUL: u32 = 133;
const OP_F_DIV: u32 = 136;

/// Even if the program under test fails to end it.
const LIFETIME: Duration = Duration::from_secs(120);

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if arguments[0] == "beat" {
        let mut heartbeat = File::options().create(true).append(true).open("heartbeat").unwrap();
        for _ in 0..LIFETIME.as_millis() / 20 {
            heartbeat.write_all(b".").unwrap();
            thread::sleep(Duration::from_millis(20));
        }
        return ExitCode::SUCCESS;
    }

    let module = fs::read(&arguments[1]).unwrap();
    let has = |opcode: u32| module.as_chunks().0.contains(&(5 << 16 | opcode).to_le_bytes());
    fs::write(env::temp_dir().join("litter"), "").unwrap();

    match (arguments[0].as_str(), has(OP_F_DIV)) {
        ("check", divides) => return u8::from(!divides).into(),
        // SAFETY: none; it is meant to crash.
        ("crash", true) if arguments.iter().any(|flag| flag == "--fold") => unsafe {
            hint::black_box(std::ptr::dangling_mut::<u8>()).write_volatile(1);
        },
        ("crash", false) if has(OP_F_MUL) => trap(),
        ("hang", true) => _ = Command::new(env::current_exe().unwrap()).arg("beat").status(),
        ("hog", true) => {
            let _memory = hint::black_box(vec![1_u8; 400 << 20]);
            thread::sleep(LIFETIME);
        }
        _ => {}
    }
    ExitCode::SUCCESS
}

fn trap() {
    // SAFETY: it does not return.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("ud2");
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("udf #0");
    }
}
