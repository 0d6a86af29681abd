//! Plays a lockstep match as a server would, and prints its checksum.

mod battle;

fn main() {
    let mut app = battle::app(1);
    println!("checksum {}", battle::play(&mut app, |_| {}));
}
