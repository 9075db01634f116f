"""C++'s constructs, several to a program. A comment /* device ... */ or /* host ... */ marks where a loop is to run."""


def test_standard_containers_and_numbers(language):
    language("containers.cpp")


def test_classes_templates_and_lambdas(language):
    language("classes.cpp")
