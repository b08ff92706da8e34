# `cmake --install` copies the components `server` and `node`. What belongs in /etc, or works only
# under /usr, is in `server_system` and `node_system`, which only the packages hold.

if(NOT TARGET jobmeter-node)
  return()
endif()
include(GNUInstallDirs)
set(units lib/systemd/system)
set(examples "${CMAKE_INSTALL_DATADIR}/jobmeter")

# A program, with its man page and its completion. Both take the options from its --help.
function(jobmeter_install_program name destination section component)
  set(page "${CMAKE_CURRENT_BINARY_DIR}/${name}.${section}.gz")
  set(template "${CMAKE_CURRENT_SOURCE_DIR}/man/${name}.${section}.in")
  add_custom_command(OUTPUT "${page}" DEPENDS ${name} "${template}" man/make-page VERBATIM
                     COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/man/make-page" $<TARGET_FILE:${name}>
                             "${template}" "${page}")
  add_custom_target(${name}-manual ALL DEPENDS "${page}")
  install(TARGETS ${name} DESTINATION ${destination} COMPONENT ${component})
  install(FILES "${page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man${section}"
          COMPONENT ${component})
  install(FILES completion/jobmeter.bash RENAME ${name} COMPONENT ${component}
          DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
endfunction()

jobmeter_install_program(jobmeter "${CMAKE_INSTALL_BINDIR}" 1 server)
install(FILES jobmeter.conf DESTINATION "${examples}" COMPONENT server)
install(FILES systemd/jobmeter-reconcile.service systemd/jobmeter-reconcile.timer
              systemd/jobmeter-notice.service systemd/jobmeter-notice.timer
              systemd/jobmeter-month-end.service systemd/jobmeter-month-end.timer
              systemd/jobmeter-serve.service
        DESTINATION ${units} COMPONENT server)
install(DIRECTORY submit-check DESTINATION "${examples}" USE_SOURCE_PERMISSIONS COMPONENT server
        PATTERN __pycache__ EXCLUDE)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs/" DESTINATION "${CMAKE_INSTALL_DOCDIR}"
        COMPONENT server)
install(FILES "${PROJECT_SOURCE_DIR}/CHANGELOG.md" DESTINATION "${CMAKE_INSTALL_DOCDIR}"
        COMPONENT server)
install(FILES jobmeter.conf DESTINATION /etc/jobmeter
        COMPONENT server_system EXCLUDE_FROM_ALL)

jobmeter_install_program(jobmeter-node "${CMAKE_INSTALL_SBINDIR}" 8 node)
install(TARGETS jobmeter-join DESTINATION "${CMAKE_INSTALL_SBINDIR}" COMPONENT node)
install(FILES node.conf DESTINATION "${examples}" COMPONENT node)
install(FILES node.conf DESTINATION /etc/jobmeter COMPONENT node_system EXCLUDE_FROM_ALL)
install(FILES systemd/jobmeter-node.service DESTINATION ${units}
        COMPONENT node_system EXCLUDE_FROM_ALL)

if(JOBMETER_CONDA_PREFIX)
  include(rpm/private_libraries.cmake)
endif()
include(packages.cmake)
