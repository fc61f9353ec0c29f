file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ww_simulator STATIC ${sources})
target_link_libraries(ww_simulator PUBLIC ww_model ww_record ww_ptx ww_engine dw)

# What the pattern's group matches, on each line of the files.
function(names_in result pattern)
    set(names)
    foreach(path ${ARGN})
        file(STRINGS ${path} lines REGEX "${pattern}")
        foreach(line IN LISTS lines)
            if(line MATCHES "${pattern}")
                list(APPEND names ${CMAKE_MATCH_1})
            endif()
        endforeach()
    endforeach()
    set(${result} ${names} PARENT_SCOPE)
endfunction()

# One line for each distinct name, which `form` spells as \0.
function(write_list file form)
    list(REMOVE_DUPLICATES ARGN)
    list(JOIN ARGN "\n" text)
    string(REGEX REPLACE "[^\n]+" "${form}" text "${text}")
    file(CONFIGURE OUTPUT ${file} CONTENT "${text}\n")
endfunction()

function(add_stand_in target name version)
    add_library(${target} SHARED ${ARGN})
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${name} SUFFIX .so.${version} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
endfunction()

function(add_link_name target name)
    add_custom_command(TARGET ${target} POST_BUILD
        COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:${target}> $<TARGET_FILE_DIR:${target}>/${name})
endfunction()

add_subdirectory(runtime)
add_subdirectory(driver)
