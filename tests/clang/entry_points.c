/* Each entry point, called directly and held to its specification. */
#include "clang/abi.h"
#include "clang/model.h"

START_TEST(every_entry_point_takes_null)
{
    arc_weak slot;
    void *strong = NULL;
    ck_assert(!objc_retain(NULL) && !objc_retainBlock(NULL) && !_Block_copy(NULL));
    ck_assert(!objc_autorelease(NULL) && !objc_retainAutorelease(NULL));
    ck_assert(!objc_autoreleaseReturnValue(NULL) && !objc_retainAutoreleaseReturnValue(NULL));
    ck_assert(!objc_retainAutoreleasedReturnValue(NULL) && !arc_clang_export(NULL));
    ck_assert(!objc_unsafeClaimAutoreleasedReturnValue(NULL));
    ck_assert(!objc_initWeak(&slot, NULL) && !objc_storeWeak(&slot, NULL));
    ck_assert(!objc_loadWeak(&slot) && !objc_loadWeakRetained(&slot));
    objc_storeStrong(&strong, NULL);
    objc_release(NULL);
    _Block_release(NULL);
}
END_TEST

START_TEST(a_strong_store_retains_before_it_releases)
{
    void *slot = plain_new('a');
    objc_storeStrong(&slot, slot);
    ck_assert_uint_eq(arc_count(slot), 1);
    objc_storeStrong(&slot, NULL);
    ck_assert_str_eq(deaths, "a");
}
END_TEST

START_TEST(popping_a_pool_pops_those_inside_it)
{
    Plain *plain = plain_new('a');
    void *outer = objc_autoreleasePoolPush();
    ck_assert_ptr_eq(objc_autorelease(plain), plain);
    objc_autoreleasePoolPush();
    for (int i = 0; i < 1000; i++)
        objc_retainAutorelease(plain);
    ck_assert_uint_eq(arc_count(plain), 1001);
    objc_autoreleasePoolPop(outer);
    ck_assert_str_eq(deaths, "a");
}
END_TEST

START_TEST(an_unclaimed_result_belongs_to_the_pool_that_it_was_returned_in)
{
    void *outer = objc_autoreleasePoolPush();
    objc_autoreleaseReturnValue(plain_new('a'));
    void *inner = objc_autoreleasePoolPush();
    objc_autoreleaseReturnValue(plain_new('b'));
    objc_autoreleaseReturnValue(plain_new('c'));
    objc_autoreleasePoolPop(inner);
    ck_assert_str_eq(deaths, "cb");
    objc_autoreleasePoolPop(outer);
    ck_assert_str_eq(deaths, "cba");
}
END_TEST

static __attribute__((noinline)) void claim_from_a_callee(void *value) {
    objc_release(objc_retainAutoreleasedReturnValue(value));
    use(value);
}

START_TEST(a_result_is_handed_off_once_and_only_upwards)
{
    void *pool = objc_autoreleasePoolPush();
    Plain *plain = plain_new('a');
    objc_retainAutoreleasedReturnValue(objc_retainAutoreleaseReturnValue(plain));
    ck_assert_uint_eq(arc_count(plain), 2);
    objc_unsafeClaimAutoreleasedReturnValue(objc_autoreleaseReturnValue(plain));
    objc_unsafeClaimAutoreleasedReturnValue(plain);
    ck_assert_uint_eq(arc_count(plain), 1);
    claim_from_a_callee(objc_autoreleaseReturnValue(plain));
    ck_assert_str_eq(deaths, "");
    objc_autoreleasePoolPop(pool);
    ck_assert_str_eq(deaths, "a");
}
END_TEST

START_TEST(weak_variables_are_initialized_copied_moved_and_loaded)
{
    void *pool = objc_autoreleasePoolPush();
    Plain *plain = plain_new('a');
    arc_weak first = {UINT64_MAX}, copied = {UINT64_MAX}, moved = {UINT64_MAX};
    ck_assert_ptr_eq(objc_initWeak(&first, plain), plain);
    objc_copyWeak(&copied, &first);
    objc_moveWeak(&moved, &first);
    objc_destroyWeak(&first);
    ck_assert_ptr_eq(objc_loadWeak(&moved), plain);
    arc_release(plain);
    ck_assert_str_eq(deaths, "");
    objc_autoreleasePoolPop(pool);
    ck_assert_str_eq(deaths, "a");
    ck_assert(!objc_loadWeakRetained(&copied) && !objc_loadWeak(&moved));
}
END_TEST

typedef struct Dying {
    arc_header arc;
} Dying;

static void observe_self(void *self) {
    arc_weak slot;
    ck_assert(!objc_initWeak(&slot, self) && !objc_storeWeak(&slot, self) && !slot.bits);
    note_death('d');
}

static ARC_TYPE(Dying, .finalize = observe_self);

START_TEST(a_weak_store_of_a_dying_object_gives_null)
{
    objc_release(arc_new(Dying));
    ck_assert_str_eq(deaths, "d");
}
END_TEST

static void retain_a_local(void) {
    ARC_LOCAL(Plain, local);
    objc_retain(local);
}

START_TEST(a_stack_object_cannot_enter_managed_code)
{ expect_fault(retain_a_local, ARC_FAULT_ESCAPE, "Plain"); }
END_TEST

TESTS(a_stack_object_cannot_enter_managed_code, every_entry_point_takes_null,
      a_strong_store_retains_before_it_releases, popping_a_pool_pops_those_inside_it,
      an_unclaimed_result_belongs_to_the_pool_that_it_was_returned_in,
      a_result_is_handed_off_once_and_only_upwards,
      weak_variables_are_initialized_copied_moved_and_loaded,
      a_weak_store_of_a_dying_object_gives_null)
