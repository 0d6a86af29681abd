//! Plays a lockstep match as a server would, and prints its checksum.

mod battle;

fn main() {
    let mut app = battle::app(1);
    let line = format!("checksum {}", battle::play(&mut app, |_| {}));
    #[cfg(target_family = "wasm")]
    web_sys::console::log_1(&line.into());
    #[cfg(not(target_family = "wasm"))]
    println!("{line}");
}
