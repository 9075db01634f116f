clocl_library(clocl_wire SOURCES channel.cpp payload.cpp plan.cpp shared_memory.cpp LINK clocl_devices clocl_scheduler)

clocl_library(clocl_cluster
  SOURCES client/ledger.cpp client/remote_device.cpp client/remote_program.cpp client/remote_stream.cpp
          client/session.cpp client/window.cpp
  LINK clocl_wire)

clocl_library(clocl_keeper SOURCES keeper.cpp LINK clocl_wire)

# What clocl-run starts.
add_custom_target(clocl_cluster_helpers)
clocl_internal_command(clocl-worker
  SOURCES worker/hosted_stream.cpp worker/main.cpp worker/objects.cpp worker/post.cpp worker/worker.cpp
  LINK clocl_keeper)
add_dependencies(clocl_cluster_helpers clocl-worker)

# Open MPI and MPICH have different binary interfaces, so each that is found gets a router of its own.
function(clocl_router kind package name)
  pkg_check_modules(MPI_${kind} QUIET IMPORTED_TARGET GLOBAL ${package})
  if(NOT MPI_${kind}_FOUND)
    message(STATUS "Building without clusters on ${name}, which need ${package}.pc (set PKG_CONFIG_PATH)")
    return()
  endif()
  clocl_internal_command(clocl-node-${kind}
    SOURCES node/collective.cpp node/depot.cpp node/main.cpp node/network.cpp node/pacer.cpp node/router.cpp
    LINK clocl_keeper PkgConfig::MPI_${kind})
  add_dependencies(clocl_cluster_helpers clocl-node-${kind})
  target_compile_definitions(clocl-node-${kind} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX CLOCL_MPI_NAME="${name}")
endfunction()

clocl_router(openmpi ompi-c "Open MPI")
clocl_router(mpich mpich "MPICH")
