//! A skill's use by day, as stacked bars.

use skillyard_api::{DayOfUse, Uses};

use crate::words::{Amount, Moment};

/// In the units of the picture.
const HEIGHT: i64 = 64;
const STEP: usize = 9;

pub(super) struct Chart {
    pub bars: Vec<Bar>,
    pub width: usize,
    pub height: i64,
    pub loads: i64,
    pub installs: i64,
}

pub(super) struct Bar {
    pub x: usize,
    pub loads: i64,
    pub installs: i64,
    pub title: String,
}

impl Chart {
    pub fn of(uses: &Uses) -> Self {
        let days = || uses.days.iter();
        let busiest = days()
            .map(|day| day.loads + day.installs)
            .max()
            .unwrap_or(0)
            .max(1);
        // Rounded up, so that a single use shows, with room for both parts to be.
        let scaled = |count: i64| (count * (HEIGHT - 2) + busiest - 1) / busiest;
        let bar = |(place, day): (usize, &DayOfUse)| Bar {
            x: place * STEP,
            loads: scaled(day.loads),
            installs: scaled(day.installs),
            title: format!(
                "{}: {}, {}",
                day.at.day(),
                day.loads.of("load"),
                day.installs.of("install")
            ),
        };
        Self {
            bars: days().enumerate().map(bar).collect(),
            width: days().len() * STEP,
            height: HEIGHT,
            loads: days().map(|day| day.loads).sum(),
            installs: days().map(|day| day.installs).sum(),
        }
    }
}
