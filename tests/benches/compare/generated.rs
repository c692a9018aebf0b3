//! Skills made up from a seed, so that nothing was tuned to them.

use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

const SYLLABLES: [&str; 24] = [
    "an", "ber", "con", "de", "el", "for", "gra", "hy", "in", "ja", "ker", "lo", "men", "no", "or",
    "pre", "qua", "re", "sta", "ter", "un", "ver", "wa", "zo",
];

/// How much a skill holds.
#[derive(Clone, Copy)]
pub struct Shape {
    pub recipe_bytes: usize,
    pub kernel_bytes: usize,
    /// Half are scripts and half are references.
    pub other_files: usize,
    pub other_file_bytes: usize,
    pub data_bytes: usize,
}

impl Shape {
    pub const TINY: Self = Self {
        recipe_bytes: 100,
        kernel_bytes: 50,
        other_files: 0,
        other_file_bytes: 0,
        data_bytes: 0,
    };
    /// About the corpus's mean.
    pub const USUAL: Self = Self {
        recipe_bytes: 16_000,
        kernel_bytes: 8_000,
        other_files: 2,
        other_file_bytes: 12_000,
        data_bytes: 0,
    };
    /// 512 files and nearly 16 MiB, one of them nearly 10 MiB.
    pub const AT_THE_LIMITS: Self = Self {
        recipe_bytes: 200_000,
        kernel_bytes: 200_000,
        other_files: 509,
        other_file_bytes: 11_000,
        data_bytes: 10_400_000,
    };

    pub fn write(self, name: &str, folder: &Path) -> Result<()> {
        let random = &mut Rng::with_seed(self.recipe_bytes as u64);
        fs::create_dir_all(folder)?;
        let body = prose(random, self.recipe_bytes);
        fs::write(folder.join("SKILL.md"), document(name, &body))?;
        fs::write(folder.join("kernel.py"), code(random, self.kernel_bytes))?;
        for number in 0..self.other_files {
            let (path, text) = match number % 2 {
                0 => ("scripts/step_N.py", code(random, self.other_file_bytes)),
                _ => ("references/N.md", prose(random, self.other_file_bytes)),
            };
            let path = folder.join(path.replace('N', &number.to_string()));
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(path, text)?;
        }
        if self.data_bytes > 0 {
            let row = |it: &mut Rng| format!("{},{},{:.4}\n", word(it), it.u32(..), it.f64());
            fs::write(folder.join("data.csv"), fill(random, self.data_bytes, row))?;
        }
        Ok(())
    }
}

pub fn document(name: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: Reads the tide table for {name}.\n---\n\n{body}\n")
}

/// A recipe of one line for each number, with one of 40 tags.
pub fn write_recipes(folder: &Path, numbers: Range<usize>, body: &str) -> Result<()> {
    for number in numbers {
        let (skill, tag) = (folder.join(format!("port-{number}")), number % 40);
        fs::create_dir_all(&skill)?;
        fs::write(
            skill.join("SKILL.md"),
            format!(
                "---\nname: port-{number}\ndescription: Reads the tide table of port {number}, \
                 and says when a ship can leave.\ntags: [group-{tag}]\n---\n\n{body}\n"
            ),
        )?;
    }
    Ok(())
}

fn prose(random: &mut Rng, bytes: usize) -> String {
    fill(random, bytes, |random| match random.u8(..12) {
        0 => format!("\n## {}\n\n", word(random)),
        1 => format!("\n```python\n{}```\n\n", function(random)),
        _ => {
            (0..12).fold(String::new(), |mut line, _| {
                _ = write!(line, "{} ", word(random));
                line
            }) + "\n"
        }
    })
}

fn code(random: &mut Rng, bytes: usize) -> String {
    fill(random, bytes, function)
}

fn function(random: &mut Rng) -> String {
    let [name, about, key] = [(); 3].map(|()| word(random));
    let factor = random.u16(..);
    format!(
        "def get_{name}(rows):\n    \"\"\"Sums {about}.\"\"\"\n    \
         return sum(row[\"{key}\"] * {factor} for row in rows if row)\n\n"
    )
}

/// Short words are common and long ones rare, as in a language.
fn word(random: &mut Rng) -> String {
    let syllables = [1, 1, 1, 2, 2, 2, 3, 4][random.usize(..8)];
    let syllable = |_| SYLLABLES[random.usize(..SYLLABLES.len())];
    (0..syllables).map(syllable).collect()
}

fn fill(random: &mut Rng, bytes: usize, piece: impl Fn(&mut Rng) -> String) -> String {
    let mut text = String::new();
    while text.len() < bytes {
        text += &piece(random);
    }
    text
}
