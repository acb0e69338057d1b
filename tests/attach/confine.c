/* usage: confine FILTER PROGRAM [ARGUMENT...]
 * Runs the program under a system call filter.
 *
 *   service    kills for calls that systemd's @system-service lacks, such as ptrace and mincore
 *   container  makes mount fail and kills for nothing, as Docker's default does
 *   sealed     refuses any further filter */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define RETURN(result) BPF_STMT(BPF_RET | BPF_K, result)
#define WHEN(value, result) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), RETURN(result)
#define KILL(call) WHEN(SYS_##call, SECCOMP_RET_KILL_PROCESS)
#define PROGRAM(rules)                                                                             \
    (struct sock_fprog) {                                                                          \
        sizeof(rules) / sizeof *(rules), (rules)                                                   \
    }

static struct sock_filter service[] = {
    LOAD(0),      KILL(ptrace), KILL(mincore), KILL(perf_event_open),    KILL(bpf),
    KILL(mount),  KILL(chroot), KILL(kcmp),    KILL(process_vm_readv),   KILL(process_vm_writev),
    KILL(reboot), KILL(swapon), KILL(syslog),  RETURN(SECCOMP_RET_ALLOW)};

static struct sock_filter container[] = {LOAD(0), WHEN(SYS_mount, SECCOMP_RET_ERRNO | EPERM),
                                         RETURN(SECCOMP_RET_ALLOW)};

static struct sock_filter sealed[] = {LOAD(0),
                                      WHEN(SYS_seccomp, SECCOMP_RET_ERRNO | EPERM),
                                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 3),
                                      LOAD(16),
                                      WHEN(PR_SET_SECCOMP, SECCOMP_RET_ERRNO | EPERM),
                                      RETURN(SECCOMP_RET_ALLOW)};

int main(int count, char **arguments) {
    if (count < 3)
        errx(2, "too few arguments");
    struct sock_fprog filter = strcmp(arguments[1], "service") == 0     ? PROGRAM(service)
                               : strcmp(arguments[1], "container") == 0 ? PROGRAM(container)
                                                                        : PROGRAM(sealed);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        err(2, "no filter");
    execv(arguments[2], arguments + 2);
    err(2, "%s", arguments[2]);
}
