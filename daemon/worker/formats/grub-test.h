/* GRUB's command "test", also spelt "[", where some words and files are unknown. */
#pragma once

#include "formats/grub-files.h"

/* In this order, so that AND is the minimum and OR the maximum. */
enum truth {
    TRUTH_NO,
    TRUTH_MAYBE,
    TRUTH_YES,
};

/* The outcome of the command @words. Commands other than tests have an unknown one. */
enum truth grub_test(struct strings words, const struct grub_files *files);
