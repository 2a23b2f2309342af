# The program, its man page and its completions: into a prefix, or into a wheel.
if(SKBUILD)
  set(programs ${SKBUILD_SCRIPTS_DIR})
  set(shared ${SKBUILD_DATA_DIR}/share)
else()
  set(programs bin)
  set(shared share)
endif()
install(TARGETS gpuready DESTINATION ${programs})

set(GPUREADY_NOTICES "" CACHE FILEPATH "The licences of the libraries that are compiled in")
if(SKBUILD AND GPUREADY_NOTICES)
  install(FILES ${GPUREADY_NOTICES} DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()

if(WIN32)
  set(GPUREADY_LINUX_PROGRAM "" CACHE FILEPATH "The Linux gpuready, which setup --wsl copies in")
  if(GPUREADY_LINUX_PROGRAM)
    install(PROGRAMS ${GPUREADY_LINUX_PROGRAM} DESTINATION ${programs} RENAME gpuready-linux)
  endif()
  return()
endif()

set(completions ${PROJECT_SOURCE_DIR}/shell/completions)
install(FILES ${completions}/gpuready.bash DESTINATION ${shared}/bash-completion/completions
  RENAME gpuready)
install(FILES ${completions}/gpuready.fish DESTINATION ${shared}/fish/vendor_completions.d)
install(FILES ${completions}/_gpuready DESTINATION ${shared}/zsh/site-functions)

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT gpuready.1 COMMAND gpuready --man-page > gpuready.1 DEPENDS gpuready)
  add_custom_target(man_page ALL DEPENDS gpuready.1)
  install(FILES ${PROJECT_BINARY_DIR}/gpuready.1 DESTINATION ${shared}/man/man1 OPTIONAL)
endif()
