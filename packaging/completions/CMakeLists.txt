# Completion. The shells' scripts only pass words to cudaq-complete, which has cudaq's own tables.
cudaq_helper(cudaq-complete complete.c values.c)
target_link_libraries(cudaq-complete PRIVATE cli worker)

foreach(shell bash fish zsh)
    configure_file(cudaq.${shell}.in cudaq.${shell} @ONLY)
endforeach()
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/cudaq.bash" RENAME cudaq
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/cudaq.fish"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/cudaq.zsh" RENAME _cudaq
        DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
