add_executable(docs_tests drawings_test.cpp products_test.cpp quantized_test.cpp snippets_test.cpp)
target_compile_definitions(docs_tests PRIVATE
                           TILEPACK_LAYOUT_PAGE="${PROJECT_SOURCE_DIR}/docs/layout.md")
target_link_libraries(docs_tests PRIVATE tilepack::tilepack GTest::gmock GTest::gtest_main)
add_test(NAME docs.drawings_and_snippets COMMAND docs_tests)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME docs.code_and_links
         COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/.dev/check_docs.py ${PROJECT_SOURCE_DIR})
