//! Finds libpapilio, or else builds it, and links it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, os::unix};

const LIBRARY: &str =
    concat!("libpapilio.so.", env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));

fn main() {
    if let Err(message) = link() {
        println!("cargo::error={message}");
    }
}

fn link() -> Result<(), String> {
    println!("cargo::rerun-if-env-changed=PAPILIO_LIB_DIR");
    println!("cargo::rerun-if-env-changed=PKG_CONFIG_PATH");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo has not set OUT_DIR")?);
    let folder = match env::var_os("PAPILIO_LIB_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => PathBuf::from(folder),
        None if env::var_os("TARGET") != env::var_os("HOST") => {
            return Err(format!(
                "to cross-compile, set PAPILIO_LIB_DIR to the folder of the target's {LIBRARY}"
            ));
        }
        None => installed().map_or_else(|| build(&out.join("build")), Ok)?,
    };
    if !folder.is_absolute() || !folder.join(LIBRARY).is_file() {
        return Err(format!(
            "PAPILIO_LIB_DIR must be the absolute path of a folder that holds {LIBRARY}, and {} is not",
            folder.display()
        ));
    }

    // `cargo run` and `cargo test` tell the loader only of the folders that lie inside the target folder.
    let alias = out.join("lib");
    fs::remove_file(&alias).ok();
    unix::fs::symlink(&folder, &alias)
        .map_err(|error| format!("cannot make {}: {error}", alias.display()))?;
    println!("cargo::rustc-link-search=native={}", alias.display());
    println!("cargo::rustc-link-lib=dylib=papilio");
    println!("cargo::metadata=lib_dir={}", folder.display());
    Ok(())
}

/// The folder in which pkg-config knows of this version of the library.
fn installed() -> Option<PathBuf> {
    let output = Command::new("pkg-config").args(["--variable=libdir", "papilio"]).output().ok()?;
    let folder = fs::canonicalize(String::from_utf8(output.stdout).ok()?.trim_end()).ok()?;
    folder.join(LIBRARY).is_file().then_some(folder)
}

/// Builds the library alone in `binary`, and returns the folder that holds it.
fn build(binary: &Path) -> Result<PathBuf, String> {
    let source = Path::new("../..");
    if !source.join("include/papilio/papilio.h").is_file() {
        return Err(format!("{LIBRARY} is not installed, and its sources are missing; set PAPILIO_LIB_DIR"));
    }
    for part in ["CMakeLists.txt", "cmake", "include", "src"] {
        println!("cargo::rerun-if-changed={}", source.join(part).display());
    }
    let options = ["-DCMAKE_BUILD_TYPE=Release", "-DPAPILIO_CLI=OFF", "-DPAPILIO_FFTW=OFF"];
    run(Command::new("cmake").arg("-S").arg(source).arg("-B").arg(binary).args(options))?;
    let jobs = env::var("NUM_JOBS").unwrap_or("1".into());
    run(Command::new("cmake").arg("--build").arg(binary).args(["--target", "papilio", "--parallel", &jobs]))?;
    Ok(binary.join("lib"))
}

fn run(command: &mut Command) -> Result<(), String> {
    match command.stdout(std::io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{command:?} ended with {status}; `cargo build -vv` shows its output")),
        Err(error) => Err(format!("cannot run cmake ({error}); install it, or set PAPILIO_LIB_DIR")),
    }
}
