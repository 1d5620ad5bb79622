Name: gitroots
Version: @version@
Release: 1
Summary: Keeps a Salt or Puppet master's code equal to git
License: See /usr/share/doc/gitroots/copyright
AutoReqProv: no
Requires: glibc >= 2.28, libstdc++, git-core >= 2.30, openssh-clients, ca-certificates, acl, util-linux
Requires(post): shadow-utils
Recommends: polkit

# The files are packed as they are: nothing strips Node, or rewrites a script's first line.
%global __os_install_post %{nil}
%global _build_id_links none
%global debug_package %{nil}

%description
Each branch becomes one environment, which is built beside the live one and
switched atomically. It replaces gitfs, git_pillar, r10k and g10k.

Run "gitroots setup" after installing. The package holds its own Node.

%install
cp -al '@root@/usr' '%{buildroot}'

%post
@after-install@

%preun
[ "$1" = 0 ] || exit 0
@before-removal@

%files
%defattr(-,root,root,-)
/usr/lib/gitroots
/usr/share/doc/gitroots
@files@
