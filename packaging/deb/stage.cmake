# Gives the staged files the form that Debian's policy asks for.
function(compress)
    execute_process(COMMAND gzip -9n ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(compress_manual directory)
    file(GLOB pages "${directory}/man?/*")
    foreach(page IN LISTS pages)
        if(IS_SYMLINK "${page}")
            file(READ_SYMLINK "${page}" target)
            file(REMOVE "${page}")
            file(CREATE_LINK "${target}.gz" "${page}.gz" SYMBOLIC)
        else()
            compress("${page}")
        endif()
    endforeach()
endfunction()

function(complete_package name stage)
    set(doc "${stage}/usr/share/doc/${name}")
    string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)

    file(REMOVE "${doc}/LICENSE")
    configure_file("${CPACK_CUDAQD_SOURCE_DIR}/LICENSE" "${doc}/copyright" COPYONLY)
    file(WRITE "${doc}/changelog" "${name} (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
         "  * Version ${CPACK_PACKAGE_VERSION}.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
    compress("${doc}/changelog")
    compress_manual("${stage}/usr/share/man")
    execute_process(COMMAND chmod -R u=rwX,go=rX "${stage}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(core "${CPACK_TEMPORARY_DIRECTORY}/core")
configure_file("${core}/usr/share/cudaq/cudaqd.conf" "${core}/etc/cudaq/cudaqd.conf" COPYONLY)
configure_file("${CMAKE_CURRENT_LIST_DIR}/lintian-overrides"
               "${core}/usr/share/lintian/overrides/cudaq" COPYONLY)
file(RENAME "${core}/usr/share/zsh/site-functions" "${core}/usr/share/zsh/vendor-completions")
complete_package(cudaq "${core}")
complete_package(cudaq-docker "${CPACK_TEMPORARY_DIRECTORY}/docker")

if(EXISTS "${CPACK_TEMPORARY_DIRECTORY}/http")
    complete_package(cudaq-http "${CPACK_TEMPORARY_DIRECTORY}/http")
endif()
