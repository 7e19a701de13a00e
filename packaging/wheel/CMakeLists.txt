# What the wheel has besides the Python package. It goes in the wheel's data directory, which
# installers lay over the environment's prefix, so the programs stay native and find their helpers.
# The library lies among the helpers, because `pip install --target` drops a directory named lib.
set(data "${SKBUILD_DATA_DIR}")

set(programs cudaq)
if(TARGET cudaqd)
    list(APPEND programs cudaqd)
endif()
install(TARGETS ${programs} DESTINATION "${data}/bin" COMPONENT wheel)

# A wheel cannot hold links, so the library's one file is named by its soname.
set_property(TARGET cudaq-client PROPERTY VERSION)
install(TARGETS cudaq-worker cudaq-probe cudaq-complete cudaq-audit cudaq-client
        RUNTIME DESTINATION "${data}/${HELPERS_SUBDIR}" COMPONENT wheel
        LIBRARY DESTINATION "${data}/${HELPERS_SUBDIR}" COMPONENT wheel NAMELINK_SKIP)

set(made "${PROJECT_BINARY_DIR}/packaging")
install(FILES "${made}/man/cudaq.1" "${made}/man/cudaq-diff.1"
        DESTINATION "${data}/share/man/man1" COMPONENT wheel)
install(FILES "${made}/man/cudaqd.conf.5" DESTINATION "${data}/share/man/man5" COMPONENT wheel)
install(FILES "${made}/man/cudaqd.8" DESTINATION "${data}/share/man/man8" COMPONENT wheel)
install(FILES "${made}/completions/cudaq.bash" RENAME cudaq
        DESTINATION "${data}/share/bash-completion/completions" COMPONENT wheel)
install(FILES "${made}/completions/cudaq.fish"
        DESTINATION "${data}/share/fish/vendor_completions.d" COMPONENT wheel)
install(FILES "${made}/completions/cudaq.zsh" RENAME _cudaq
        DESTINATION "${data}/share/zsh/site-functions" COMPONENT wheel)
