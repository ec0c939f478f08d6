//! The lessons.

fn main() {
    dragline_web::mount_learn();
}
