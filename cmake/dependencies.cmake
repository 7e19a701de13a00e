# The libraries that the build needs. All that is missing is named at once, since someone who runs
# `pip install` waits for each attempt.
set(missing_modules "")
set(missing_debs "")
set(missing_rpms "")

find_package(PkgConfig)
if(NOT PKG_CONFIG_FOUND)
    list(APPEND missing_debs pkg-config)
    list(APPEND missing_rpms pkgconf-pkg-config)
endif()

# Makes the target PkgConfig::@name, or notes the packages that would provide it. @module states the
# lowest version, which is one that has every call that cudaq makes.
macro(cudaq_dependency name module deb rpm)
    if(PKG_CONFIG_FOUND)
        pkg_check_modules(${name} IMPORTED_TARGET ${module})
    endif()
    if(NOT TARGET PkgConfig::${name})
        list(APPEND missing_modules ${module})
        list(APPEND missing_debs ${deb})
        list(APPEND missing_rpms ${rpm})
    endif()
endmacro()

function(cudaq_report_missing severity consequence)
    if(missing_debs)
        list(JOIN missing_modules ", " modules)
        list(JOIN missing_debs " " debs)
        list(JOIN missing_rpms " " rpms)
        message(${severity} "${consequence}, because these are missing or too old: ${modules}. "
                "Install them with:\n"
                "  sudo apt install ${debs}\n  sudo dnf install ${rpms}\n")
    endif()
endfunction()

cudaq_dependency(cjson libcjson>=1.7.13 libcjson-dev cjson-devel)
cudaq_dependency(elf libelf>=0.170 libelf-dev elfutils-libelf-devel)
cudaq_dependency(inih inih>=48 libinih-dev inih-devel)
cudaq_dependency(yaml yaml-0.1>=0.1.7 libyaml-dev libyaml-devel)
if(SKBUILD)
    cudaq_report_missing(FATAL_ERROR "cudaq cannot be built")
endif()

# Only the daemon needs these, and the commands and the Python API work without a daemon.
cudaq_dependency(systemd libsystemd>=209 libsystemd-dev systemd-devel)
cudaq_dependency(uv libuv>=1.40 libuv1-dev libuv-devel)
if(SKBUILD)
    cudaq_report_missing(WARNING "The daemon is left out")
else()
    cudaq_report_missing(FATAL_ERROR "cudaq cannot be built")
endif()
