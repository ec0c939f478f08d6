//! The crawler, in a Web Worker. It runs the job that it is sent.

fn main() {
    dragline_web::link::worker::await_job();
}
