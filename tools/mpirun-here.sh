#!/usr/bin/env bash
# Open MPI's mpirun for tests and benchmarks: any number of ranks on this host alone, as any user,
# over shared memory. It takes mpirun's arguments.
set -euo pipefail

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_MCA_mpi_yield_when_idle=1

# No ssh, no network but loopback, and no reading of another process, which containers forbid.
export OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
export OMPI_MCA_osc=sm OMPI_MCA_btl_vader_single_copy_mechanism=none

# A job that fails ends at once.
export OMPI_MCA_odls_base_sigkill_timeout=0

# Jobs that share a session folder can remove it from under each other.
OMPI_MCA_orte_tmpdir_base=$(mktemp -d)
export OMPI_MCA_orte_tmpdir_base
trap 'rm -rf "$OMPI_MCA_orte_tmpdir_base"' EXIT

# Whatever it is told, mpirun opens its control port on every interface. Where the host allows it,
# the job therefore gets a network of its own, which has only loopback.
if unshare --net ip link set lo up 2>/dev/null; then
  unshare --net sh -c 'ip link set lo up && exec mpirun "$@"' mpirun "$@"
else
  mpirun "$@"
fi
