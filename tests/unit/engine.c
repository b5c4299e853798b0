/* Messages, communicators, deadlocks and bad commands. scripted.h has L and M. */
#include "scripted.h"
#include "unit.h"

/* The receiver comes before the messages, or after them. */
START_TEST(a_small_message_does_not_overtake_a_rendezvous)
{
    run_script("", 2,
               "0 isend 1 5 125000 req=0 at=:1; 0 send 1 5 8 at=:2; 0 wait req=0; 1 sleep %dus;"
               "1 irecv 0 5 125000 req=0 at=first; 1 recv 0 5 125000 at=second; 1 wait req=0",
               50 * _i);
    ck_assert_int_eq(outcome(1, "first")->result[125000 / 8 - 1], 1);
    ck_assert_int_eq(outcome(1, "second")->result[0], 2);
    ck_assert_int_eq(outcome(1, "second")->status.bytes, 8);
}
END_TEST

START_TEST(a_receive_passes_over_other_tags_sources_and_communicators)
{
    run_script("", 3,
               "* comm_dup 2; 0 send 2 4 8 at=:1; 0 send 2 5 8 comm=2 at=:2; 1 send 2 5 8 at=:3;"
               "0 sleep 5us; 0 send 2 5 8 at=:4; 2 sleep 20us; 2 recv 0 5 8 at=exact;"
               "2 recv any any 8 comm=2 at=duplicate; 2 recv any 5 8 at=tag; 2 recv 0 any 8 at=source");
    ck_assert_int_eq(outcome(2, "exact")->result[0], 4);
    ck_assert_int_eq(outcome(2, "duplicate")->result[0], 2);
    ck_assert_int_eq(outcome(2, "tag")->result[0], 3);
    ck_assert_int_eq(outcome(2, "source")->result[0], 1);
}
END_TEST

START_TEST(wildcards_take_messages_in_order_of_arrival)
{
    run_script("", 3,
               "1 sleep 5us; 1 send 0 11 8; 2 send 0 22 16; 0 sleep %dus;"
               "0 recv any any 64 at=first; 0 recv any any 64 at=second",
               50 * _i);
    const completion_t *first = &outcome(0, "first")->status, *second = &outcome(0, "second")->status;
    ck_assert(first->source == 2 && first->tag == 22 && first->bytes == 16);
    ck_assert(second->source == 1 && second->tag == 11 && second->bytes == 8);
}
END_TEST

START_TEST(a_message_goes_to_the_earliest_receive_that_fits)
{
    run_script("", 2,
               "1 irecv 0 4 8 req=0 at=other; 1 irecv any any 8 req=1 at=wildcard; 1 irecv 0 5 8 req=2 at=exact;"
               "0 send 1 5 8 at=:1; 0 send 1 5 8 at=:2; 0 send 1 4 8 at=:3; 1 waitall req=0,1,2");
    ck_assert_int_eq(outcome(1, "wildcard")->result[0], 1);
    ck_assert_int_eq(outcome(1, "exact")->result[0], 2);
    ck_assert_int_eq(outcome(1, "other")->result[0], 3);
}
END_TEST

/* Under an eager limit of 125000 bytes. */
static const struct {
    const char *action;
    int bytes, receiver_comes;
    double sent, received;
} transfers[] = {
    {"send", 125000, 0, 10, 11},   /* M, and L more */
    {"send", 125000, 50, 10, 50},  /* the data waits at the receiver */
    {"send", 125001, 0, 12, 13},   /* the envelope L and the clear-to-send L come first */
    {"send", 125001, 50, 61, 62},  /* 50 + L + M, and L more */
    {"ssend", 125000, 0, 12, 11},  /* the receipt takes L */
    {"ssend", 125000, 50, 51, 50}, /* and leaves when the receive matches */
    {"bsend", 125001, 50, 0, 62},
};

START_TEST(eager_and_rendezvous_messages_end_when_their_diagrams_say)
{
    run_script("message.eager-limit=125000B", 2, "0 %s 1 0 %d at=send; 1 sleep %dus; 1 recv 0 0 125008 at=receive",
               transfers[_i].action, transfers[_i].bytes, transfers[_i].receiver_comes);
    assert_us(outcome(0, "send")->ended, transfers[_i].sent);
    assert_us(outcome(1, "receive")->ended, transfers[_i].received);
}
END_TEST

START_TEST(a_long_message_is_truncated_at_the_end_of_its_buffer)
{
    run_script("", 2, "0 send 1 0 24 at=:1,2,3; 1 recv 0 0 16 at=short");
    const outcome_t *receive = outcome(1, "short");
    ck_assert_int_eq(receive->status.fault, FAULT_TRUNCATED);
    assert_words(receive->result, 1, 2, 0);
}
END_TEST

START_TEST(a_probe_leaves_its_message_and_a_matched_probe_sets_it_aside)
{
    run_script("", 2,
               "0 sleep 5us; 0 send 1 7 16 at=:1; 0 send 1 7 8 at=:2; 1 probe any any at=probe; 1 mprobe 0 7;"
               "1 recv 0 7 16 at=plain; 1 mrecv 0 16 at=matched");
    const outcome_t *probe = outcome(1, "probe");
    assert_us(probe->ended, 5 + 1);
    ck_assert(probe->status.source == 0 && probe->status.tag == 7 && probe->status.bytes == 16);
    ck_assert_int_eq(outcome(1, "plain")->result[0], 2);
    ck_assert_int_eq(outcome(1, "matched")->result[0], 1);
}
END_TEST

/* The message arrives at 6, after the first cancel and before the second. */
START_TEST(a_receive_is_cancelled_only_before_it_matches)
{
    run_script("", 2,
               "0 sleep 5us; 0 send 1 0 8 at=:9; 1 irecv 0 0 8 req=0 at=early; 1 irecv 0 0 8 req=1 at=late;"
               "1 cancel req=0; 1 sleep 10us; 1 cancel req=1; 1 waitall req=0,1");
    ck_assert(outcome(1, "early")->status.cancelled && outcome(1, "early")->result[0] == 0);
    ck_assert(!outcome(1, "late")->status.cancelled && outcome(1, "late")->result[0] == 9);
}
END_TEST

START_TEST(an_unmatched_rendezvous_is_cancelled_and_an_eager_send_is_delivered)
{
    run_script("", 2,
               "0 isend 1 0 125000 req=0 at=large:1; 0 isend 1 0 8 req=1 at=small:2; 0 sleep 5us; 0 cancel req=0;"
               "0 cancel req=1; 0 waitall req=0,1; 1 sleep 50us; 1 recv 0 0 125000 at=receive");
    ck_assert(outcome(0, "large")->status.cancelled && !outcome(0, "small")->status.cancelled);
    ck_assert_int_eq(outcome(1, "receive")->result[0], 2);
}
END_TEST

START_TEST(a_split_orders_each_color_by_key_and_then_by_rank)
{
    run_script("", 6,
               "0 comm_split 2 7 5 at=split; 1 comm_split 2 3 0 at=split; 2 comm_split 2 7 -1 at=split;"
               "3 comm_split 2 none 0 at=split; 4 comm_split 2 3 0 at=split; 5 comm_split 2 7 5 at=split;"
               "2 send 2 0 8 comm=2 at=:9; 5 recv any 0 8 comm=2 at=receive");
    static const int sizes[] = {3, 2, 3, 0, 2, 3}, ranks[] = {1, 0, 0, -1, 1, 2};
    for (int rank = 0; rank < 6; rank++) {
        const reply_t *reply = &outcome(rank, "split")->reply;
        ck_assert_int_eq(reply->comm.members.size, sizes[rank]);
        ck_assert(!sizes[rank] || reply->comm.rank == ranks[rank]);
    }
    ck_assert(outcome(5, "receive")->result[0] == 9 && outcome(5, "receive")->status.source == 0);
}
END_TEST

START_TEST(a_reduction_after_a_split_by_host_sums_one_host)
{
    run_script("ppn=2", 4,
               "* comm_split 2 0 0 by_host; 0 allreduce 8 type=int64 comm=2 at=sum:1;"
               "1 allreduce 8 type=int64 comm=2 at=sum:2; 2 allreduce 8 type=int64 comm=2 at=sum:10;"
               "3 allreduce 8 type=int64 comm=2 at=sum:20");
    for (int rank = 0; rank < 4; rank++)
        ck_assert_int_eq(outcome(rank, "sum")->result[0], rank < 2 ? 1 + 2 : 10 + 20);
}
END_TEST

/* Each has 2 rounds. The allreduce moves 256 bytes in each, and the allgather 8 and then 16. */
START_TEST(a_duplicate_costs_an_allreduce_and_a_split_an_allgather_too)
{
    run_script("", 4, "* comm_dup 2 at=dup; * comm_split 3 0 0 at=split");
    double allreduce = 2 + 2 * 256 / 12500.0, allgather = 2 + 24 / 12500.0;
    assert_us(outcome(3, "dup")->ended, allreduce);
    assert_us(outcome(3, "split")->ended, allreduce + allgather + allreduce);
}
END_TEST

static const struct {
    int ranks;
    const char *script, *findings;
} deadlocks[] = {
    {2, "0 recv 1 5 8; 1 recv any any 8",
     "rank 0: waits for a message from rank 1 with tag 5; rank 1: waits for a message from any rank"},
    {2, "0 send 1 3 125000; 1 issend 0 4 8 req=0; 1 wait req=0",
     "rank 0: waits for rank 1 to receive its message with tag 3; "
     "rank 1: waits for rank 0 to receive its message with tag 4"},
    {3, "1 barrier",
     "rank 1: waits for ranks 0, 2; rank 0: waits for the other ranks; rank 2: waits for the other ranks"},
    /* A finding has ranks of the world. */
    {2, "0 comm_join 2 1,0; 1 comm_join 2 1,0; 0 probe 0 any comm=2",
     "rank 0: waits for a message from rank 1; rank 1: waits for the other ranks"},
};

START_TEST(a_deadlock_says_what_each_rank_waits_for)
{
    g_autofree char *expected = g_strconcat("deadlock: no rank can go on; ", deadlocks[_i].findings, NULL);
    ck_assert_str_eq(fail_script(deadlocks[_i].ranks, deadlocks[_i].script, NULL), expected);
}
END_TEST

/* Faults that a trace's reader lets no line have, but a rank's queue may. */
#define SPOILER(name, field, value) \
    static void name(command_t *command) \
    { \
        command->field = value; \
    }
SPOILER(unknown_kind, kind, COMMAND_KIND_COUNT)
SPOILER(unknown_element, element, ELEMENT_COUNT)
SPOILER(negative_computation, compute, -1)
SPOILER(huge_request, request, MAX_OBJECT_ID)
SPOILER(with_request, request, 0)
SPOILER(negative_size, bytes, -1)
SPOILER(negative_tag, tag, -1)
SPOILER(absent_peer, peer, 2)
SPOILER(short_data, data_bytes, 4)
SPOILER(negative_sleep, duration, -1)
SPOILER(second_init, kind, COMMAND_INIT)

static const struct {
    const char *script;
    void (*spoil)(command_t *command);
    const char *cause;
} bad_commands[] = {
    {"0 barrier at=spoilt", unknown_kind, "rank 0: its command is malformed"},
    {"0 allreduce 8 type=int64 at=spoilt", unknown_element, "rank 0: its command is malformed"},
    {"0 barrier at=spoilt", negative_computation, "rank 0: its command is malformed"},
    {"0 send 1 0 8 at=spoilt", huge_request, "rank 0: its command is malformed"},
    {"0 probe 1 0 at=spoilt", with_request, "rank 0: its command is malformed"},
    {"0 recv 1 0 8 at=spoilt", negative_size, "rank 0: -1 bytes are past the limit"},
    {"0 send 1 0 8 at=spoilt", negative_tag, "rank 0: the tag -1 is negative"},
    {"1 send 0 0 8 at=spoilt", absent_peer, "rank 1: there is no rank 2 among 2"},
    {"0 bcast 0 at=spoilt", absent_peer, "rank 0: there is no rank 2 among 2"},
    {"0 send 1 0 8 at=spoilt", short_data, "rank 0: it gives 4 bytes in place of 8"},
    {"0 sleep 1us at=spoilt", negative_sleep, "rank 0: its length is out of range"},
    {"0 barrier at=spoilt", second_init, "rank 0: calls MPI_Init a second time"},
    {"0 recv 1 0 8 comm=1", NULL, "rank 0: there is no rank 1 among 1"},
    {"* comm_dup 2; 0 comm_free comm=2; 0 barrier comm=2", NULL, "rank 0: there is no communicator 2"},
    {"* comm_dup 2; 1 comm_dup 2", NULL, "rank 1: communicator 2 is already in use"},
    {"0 comm_join 2 0,0", NULL, "rank 0: rank 0 is listed twice"},
    {"0 comm_join 2 1", NULL, "rank 0: is not among the members"},
    {"0 allreduce 8 type=int64; 1 allreduce 16 type=int64", NULL, "rank 1: MPI_ERR_TRUNCATE: it has 16 bytes"},
    {"0 allreduce 8 type=int64; 1 allreduce 8 op=max type=int64", NULL, "rank 1: names the operation max"},
};

START_TEST(a_bad_command_ends_the_job_with_its_rank_and_cause)
{
    const char *failure = fail_script(2, bad_commands[_i].script, bad_commands[_i].spoil);
    ck_assert_msg(strstr(failure, bad_commands[_i].cause), "expected '%s', got '%s'", bad_commands[_i].cause, failure);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("engine");
    tcase_add_loop_test(cases, a_small_message_does_not_overtake_a_rendezvous, 0, 2);
    tcase_add_test(cases, a_receive_passes_over_other_tags_sources_and_communicators);
    tcase_add_loop_test(cases, wildcards_take_messages_in_order_of_arrival, 0, 2);
    tcase_add_test(cases, a_message_goes_to_the_earliest_receive_that_fits);
    tcase_add_loop_test(cases, eager_and_rendezvous_messages_end_when_their_diagrams_say, 0, G_N_ELEMENTS(transfers));
    tcase_add_test(cases, a_long_message_is_truncated_at_the_end_of_its_buffer);
    tcase_add_test(cases, a_probe_leaves_its_message_and_a_matched_probe_sets_it_aside);
    tcase_add_test(cases, a_receive_is_cancelled_only_before_it_matches);
    tcase_add_test(cases, an_unmatched_rendezvous_is_cancelled_and_an_eager_send_is_delivered);
    tcase_add_test(cases, a_split_orders_each_color_by_key_and_then_by_rank);
    tcase_add_test(cases, a_reduction_after_a_split_by_host_sums_one_host);
    tcase_add_test(cases, a_duplicate_costs_an_allreduce_and_a_split_an_allgather_too);
    tcase_add_loop_test(cases, a_deadlock_says_what_each_rank_waits_for, 0, G_N_ELEMENTS(deadlocks));
    tcase_add_loop_test(cases, a_bad_command_ends_the_job_with_its_rank_and_cause, 0, G_N_ELEMENTS(bad_commands));
    return unit_run("engine", cases);
}
