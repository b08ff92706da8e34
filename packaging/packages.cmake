# The packages that CPack makes for scripts/package: jobmeter for the server, jobmeter-node for nodes.

set(JOBMETER_PACKAGER "jobmeter maintainers <root@localhost>" CACHE STRING "Named in the packages")
set(scripts "${CMAKE_CURRENT_SOURCE_DIR}/scripts")
set(server_summary "Job accounting and billing for Torque, PBS and Slurm")
set(node_summary "Measures what Torque, PBS and Slurm jobs use on a compute node")

set(CPACK_PACKAGE_CONTACT "${JOBMETER_PACKAGER}")
set(CPACK_PACKAGE_VENDOR jobmeter)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${server_summary}")
set(CPACK_PACKAGING_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_COMPONENTS_ALL server server_system node node_system)
set(CPACK_COMPONENTS_GROUPING ONE_PER_GROUP)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "libmunge2, passwd, tzdata")
set(CPACK_DEBIAN_SERVER_PACKAGE_RECOMMENDS weasyprint)
# Not recommended, as apt would then install a mail server unasked.
set(CPACK_DEBIAN_SERVER_PACKAGE_SUGGESTS "default-mta | mail-transport-agent")

set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_COMPRESSION_TYPE gzip)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /usr/sbin /usr/lib/systemd /usr/lib/systemd/system
    /usr/share/man /usr/share/man/man1 /usr/share/man/man8 /usr/share/bash-completion
    /usr/share/bash-completion/completions)
# The private libraries are neither offered to other packages nor asked of them.
set(CPACK_RPM_PACKAGE_AUTOREQPROV no)
set(CPACK_RPM_PACKAGE_REQUIRES "glibc >= 2.17")
# CPack has no variable for Recommends, so that line comes in with another.
set(CPACK_RPM_SERVER_PACKAGE_REQUIRES_POST "shadow-utils\nRecommends: weasyprint")
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")

function(jobmeter_package group name summary config description)
  string(TOUPPER ${group} GROUP)
  set(conffiles "${CMAKE_CURRENT_BINARY_DIR}/${group}/conffiles")
  file(WRITE "${conffiles}" "${config}\n")
  set(CPACK_DEBIAN_${GROUP}_PACKAGE_NAME ${name} PARENT_SCOPE)
  set(CPACK_DEBIAN_${GROUP}_DESCRIPTION "${description}" PARENT_SCOPE)
  set(CPACK_DEBIAN_${GROUP}_PACKAGE_CONTROL_EXTRA "${conffiles}" "${scripts}/${group}/postinst"
      "${scripts}/${group}/prerm" PARENT_SCOPE)
  set(CPACK_RPM_${GROUP}_PACKAGE_NAME ${name} PARENT_SCOPE)
  set(CPACK_RPM_${GROUP}_PACKAGE_SUMMARY "${summary}" PARENT_SCOPE)
  set(CPACK_RPM_${GROUP}_PACKAGE_DESCRIPTION "${description}" PARENT_SCOPE)
  set(CPACK_RPM_${GROUP}_USER_FILELIST "%config(noreplace) ${config}" PARENT_SCOPE)
  set(CPACK_RPM_${GROUP}_POST_INSTALL_SCRIPT_FILE "${scripts}/${group}/postinst" PARENT_SCOPE)
  set(CPACK_RPM_${GROUP}_PRE_UNINSTALL_SCRIPT_FILE "${scripts}/${group}/prerm" PARENT_SCOPE)
  foreach(component ${GROUP} ${GROUP}_SYSTEM)
    set(CPACK_COMPONENT_${component}_GROUP ${group} PARENT_SCOPE)
  endforeach()
endfunction()

jobmeter_package(server jobmeter "${server_summary}" /etc/jobmeter/jobmeter.conf
                 "Corrects the accounting log with what the nodes measured, and bills from it.")
jobmeter_package(node jobmeter-node "${node_summary}" /etc/jobmeter/node.conf
                 "For compute nodes. Measuring begins with `jobmeter-node install`.")
include(CPack)
