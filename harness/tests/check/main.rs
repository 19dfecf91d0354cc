//! `tfprobe check`, on whole repositories.

#[path = "../support/mod.rs"]
mod support;

mod downstream;
mod generator;
mod reports;
mod repository;
mod roots;
mod seeded;
mod terragrunt;
