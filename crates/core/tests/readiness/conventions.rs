use super::table;

const TREE: &str = "orchard.example/v1/Tree";

#[test]
fn generations() {
    table(
        TREE,
        "
        progressing StaleStatus | status: {observedGeneration: '1', <Ready=True>}
        progressing StaleStatus | status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}
        ready Ready | status: {observedGeneration: 5f8c, <Ready=True>}
    ",
    );
}

#[test]
fn conditions_of_either_polarity() {
    table(
        TREE,
        "
        ready Ready | status: {<Ready=True Degraded=False ExtrasAvailable=False>}
        ready Ready | status: {<Ready=False Ready=True>}
        ready Ready | status: {conditions: {Ready: {status: true}}}
        progressing NotReady | status: {<Ready=Unknown>}
        degraded WateringFailed | status: {<Ready=False:WateringFailed>}
        degraded Stalled | status: {<Ready=True Stalled=True>}
        degraded NotReady | status: {<NotReady=True>}
        progressing NotSynced | status: {<Ready=True Synced=False>}
        progressing Reconciling | status: {<Ready=True Reconciling=True>}
        ready Available | status: {<Available=True Progressing=True:NewReplicaSetAvailable>}
        progressing NotRootsHealthy | status: {<Available=True RootsHealthy=False>}
        ready NoErrors | status: {<NoErrors=True>}
        ready Planted | status: {<Planted=True>}
        progressing NotPlanted | status: {<Planted=False>}
        progressing Paused | status: {<Paused=True>}
        degraded PickFailed | status: {<Complete=True:PickFailed>}
        progressing ConditionMissing | spec: {forProvider: {}}, status: {<Synced=True>}
    ",
    );
}

#[test]
fn nested_parts() {
    table(
        TREE,
        "
        ready Accepted | status: {rows: [{<Accepted=True>}]}
        progressing NotAccepted | status: {rows: [{<Accepted=True>}, {<Accepted=False>}]}
        degraded Failed | status: {phase: Running, pump: {state: failed}}
        ready ReplicasReady | status: {rows: {north: {members: 2, readyMembers: 2}}}
        degraded Unhealthy | status: {phase: Running, rows: [{health: Unhealthy}]}
        ready Running | status: {phase: Running, history: {state: failed}}
    ",
    );
}

#[test]
fn states_flags_and_counts() {
    table(
        TREE,
        "
        ready Running | status: {phase: Running}
        progressing Ripening | status: {phase: Ripening}
        ready Ready | status: {phase: Ripening, <Ready=True>}
        progressing Upgrading | status: {state: Upgrading, <Ready=True>}
        degraded Failed | status: {phase: Failed}
        ready OK | status: {treeStatus: OK}
        ready Ready | status: {ready: true}
        progressing NotReady | status: {ready: 'false'}
        degraded Error | status: {phase: Running, errorMessage: frost}
        ready ReplicasReady | spec: {replicas: 2}, status: {readyReplicas: 2}
        progressing ReplicasNotReady | spec: {replicas: 3}, status: {replicas: 2, readyReplicas: 2}
        progressing ReplicasNotReady | status: {phase: Running, size: 3, ready: 2}
        progressing ReplicasNotReady | status: {phase: Running, ready: 2/3}
        progressing NotReady | status: {phase: Running, synced: false}
        ready Valid | status: {valid: Valid}
        ready Active | status: {phase: Active, availableBaskets: 1, totalBaskets: 9}
    ",
    );
}

#[test]
fn kinds_that_run_to_completion() {
    table(
        "orchard.example/v1/HarvestRun",
        "
        progressing Running | status: {phase: Running}
        ready Succeeded | status: {phase: Succeeded}
        degraded Failed | status: {phase: Failed}
        failed Failed | status: {completionTime: noon, <Succeeded=False:Failed>}
    ",
    );
}
