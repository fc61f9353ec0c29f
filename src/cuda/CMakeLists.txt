file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ww_simulator STATIC ${sources})
target_link_libraries(ww_simulator PUBLIC ww_model ww_record ww_ptx ww_engine dw)
