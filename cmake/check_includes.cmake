# cmake -DFOLDER=reconciler -DLAYERS="model;figures;..." -P check_includes.cmake
#
# Fails if an include points the wrong way:
# - A subfolder may use only itself and the layers before it. Files at the top may use any layer.
# - What lies in schedulers/NAME/ or parsers/NAME/ is one scheduler's. Only that scheduler's folder
#   may use it, and a main.cpp. What several schedulers share is a layer, such as schedulers/mom.
cmake_minimum_required(VERSION 3.18)

# The place of a path's layer in LAYERS, or -1.
function(rank_of path result)
  list(LENGTH LAYERS rank)
  get_filename_component(folder "${path}" DIRECTORY)
  if(folder IN_LIST LAYERS)
    list(FIND LAYERS "${folder}" rank)
  elseif(path MATCHES "^([^/]+)/")
    list(FIND LAYERS "${CMAKE_MATCH_1}" rank)
  endif()
  set(${result} ${rank} PARENT_SCOPE)
endfunction()

get_filename_component(name "${FOLDER}" NAME)
file(GLOB_RECURSE files RELATIVE "${FOLDER}" "${FOLDER}/*.h" "${FOLDER}/*.cpp")
foreach(file IN LISTS files)
  rank_of("${file}" own_rank)
  if(own_rank EQUAL -1)
    message(SEND_ERROR "${name}/${file}: its folder is not among the layers in CMakeLists.txt")
    continue()
  endif()
  file(STRINGS "${FOLDER}/${file}" lines REGEX "^ *# *include *[\"<](\\.\\.|parsers|${name})/")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^[^\"<]*[\"<]([^\">]*).*" "\\1" header "${line}")
    set(rank -1)
    if(header MATCHES "\\.\\./")
      message(SEND_ERROR "${name}/${file} must name ${header} from the top of the project")
    elseif(header MATCHES "^${name}/(.*)")
      rank_of("${CMAKE_MATCH_1}" rank)
    endif()
    if(rank GREATER own_rank)
      message(SEND_ERROR "${name}/${file} may not include ${header}, which is of a later layer")
    elseif(header MATCHES "^(parsers|${name}/schedulers)/([^/]+)/")
      set(home "schedulers/${CMAKE_MATCH_2}")
      if(NOT home IN_LIST LAYERS AND NOT file MATCHES "^${home}/|(^|/)main\\.cpp$")
        message(SEND_ERROR "${name}/${file} may not include ${header}, which is one scheduler's")
      endif()
    endif()
  endforeach()
endforeach()
