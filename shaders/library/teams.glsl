#if HIDES_LOOP_COUNTS
// The length of a loop, in a form that the compiler cannot unroll.
#define LOOP_COUNT(n) (int(n) + (u_range.x >> 31))
#else
#define LOOP_COUNT(n) int(n)
#endif

#if SOLITARY
// Each invocation is a team of one.
const int TEAM = 1;
const int member = 0;
const bool in_range = true;
#else
// This is the entry point of a kernel whose invocations cooperate. A workgroup is TEAMS teams, each of which shares one
// item.
#include "shared.glsl"

#define TEAM (1 << TEAM_BITS)
#define TEAMS (WORKGROUP >> TEAM_BITS)
// How far apart the members of a team are in the workgroup.
#if INTERLEAVED
#define MEMBER_STRIDE TEAMS
#else
#define MEMBER_STRIDE 1
#endif
// The lanes that a subgroup really has. gl_SubgroupSize may be more.
#define SUBGROUP_LANES (WORKGROUP / int(gl_NumSubgroups))

// This invocation's place in its workgroup, its team's place there, and its own place in the team.
int invocation, team, member;
// Every invocation must reach every barrier. So a team outside the range repeats an item, and must store nothing.
bool in_range;

void main() {
#if SUBGROUPS
    invocation = int(gl_SubgroupID) * SUBGROUP_LANES + int(gl_SubgroupInvocationID);
#else
    invocation = int(gl_LocalInvocationIndex);
#endif
#if INTERLEAVED
    team = invocation & (TEAMS - 1);
    member = invocation >> (WORKGROUP_BITS - TEAM_BITS);
#else
    team = TEAMS == 1 ? 0 : invocation >> TEAM_BITS;
    member = invocation & (TEAM - 1);
#endif
#if PERIODIC
    // The kernel goes on from this item to every PERIOD-th one before END_ITEM.
    int first = u_range.x + int(gl_WorkGroupID.x);
#else
    int first = (u_range.x & -TEAMS) + int(gl_WorkGroupID.x) * TEAMS;
#endif
    int item = first + team;
    in_range = item >= u_range.x && item < END_ITEM;
    if (max(first, u_range.x) < END_ITEM) run(clamp(item, u_range.x, END_ITEM - 1));
}
#endif
