//! The least and the most that a run can cost, and the refusal of one that could pass a limit.

use serde::Serialize;

use super::Plan;
use super::cost::Cost;
use crate::error::{ErrorCode, Failure, Result};
use crate::request::Limit;

/// Past this, JavaScript cannot tell one node's number from the next.
const LARGEST_NODE_NUMBER: u64 = (1 << 53) - 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
pub struct Bounds {
    pub min: u64,
    pub max: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Estimate {
    /// No run that succeeds makes fewer than `min`, and none makes more than `max`, which counts re-asks but not retries.
    pub calls: Bounds,
    /// The calls of a run in which every step and loop runs, nothing is pruned but by `keep`, and nothing is asked twice.
    pub planned_calls: u64,
    /// The longest chain of calls that wait for each other in such a run.
    pub critical_path: u64,
    pub loops: u32,
    /// The deepest that it can recurse.
    pub depth: u32,
    /// The most nodes that it can have.
    pub nodes: u64,
}

impl Plan {
    /// Fails only where the loops or the depth are past their limits, as the work here grows with both.
    pub fn estimate(&self) -> Result<Estimate> {
        Ok(self.cost()?.0)
    }

    pub fn estimate_within_limits(&self) -> Result<Estimate> {
        let (estimate, cost) = self.cost()?;
        let (widest, step) = cost.widest;
        if widest.0 > self.limits[Limit::NodesPerStep] {
            let id = &self.stilt.steps[step].id;
            let mut failure =
                self.limits.passed(Limit::NodesPerStep, &format!("Step \"{id}\" could have {widest} nodes"));
            failure.step_id = Some(id.clone());
            return Err(failure);
        }
        self.limits.check(Limit::Calls, "The run could make", estimate.calls.max, "calls")?;
        self.limits.check(Limit::Nodes, "The run could have", estimate.nodes, "nodes")?;
        if cost.largest_number.0 > LARGEST_NODE_NUMBER {
            let message =
                "Children are numbered by their parent's place, and the numbers could pass 2^53; use fewer loops.";
            return Err(Failure::new(ErrorCode::LimitExceeded, message.into()));
        }
        Ok(estimate)
    }

    fn cost(&self) -> Result<(Estimate, Cost)> {
        let depth = self.stilt.steps.iter().filter_map(|step| self.max_depth(step)).max().unwrap_or(0);
        self.limits.check(Limit::Loops, "The run could make", self.loops.into(), "loops")?;
        self.limits.check(Limit::Depth, "The run could recurse", depth.into(), "levels deep")?;
        let cost = Cost::of(self, depth);
        let estimate = Estimate {
            calls: Bounds { min: cost.least.0, max: cost.most.0 },
            planned_calls: cost.planned.0,
            critical_path: cost.chain.0,
            loops: self.loops,
            depth,
            nodes: cost.nodes.0,
        };
        Ok((estimate, cost))
    }
}
