/* SPDX-License-Identifier: MIT */
/*
 * The preload uses the program's own Lua and must not bring a second one. It
 * also passes through programs that have none, so its references are weak.
 */
#ifndef HOSTS_LUA_WEAK_H
#define HOSTS_LUA_WEAK_H

#include <lauxlib.h>

#pragma weak luaL_newstate
#pragma weak lua_checkstack
#pragma weak lua_close
#pragma weak lua_createtable
#pragma weak lua_gc
#pragma weak lua_getallocf
#pragma weak lua_gethook
#pragma weak lua_gethookcount
#pragma weak lua_gethookmask
#pragma weak lua_getinfo
#pragma weak lua_getlocal
#pragma weak lua_getmetatable
#pragma weak lua_getstack
#pragma weak lua_gettop
#pragma weak lua_getupvalue
#pragma weak lua_newstate
#pragma weak lua_newthread
#pragma weak lua_pcallk
#pragma weak lua_pushboolean
#pragma weak lua_pushcclosure
#pragma weak lua_pushlightuserdata
#pragma weak lua_pushnil
#pragma weak lua_pushstring
#pragma weak lua_pushvalue
#pragma weak lua_rawget
#pragma weak lua_rawgeti
#pragma weak lua_rawgetp
#pragma weak lua_rawset
#pragma weak lua_rawseti
#pragma weak lua_rawsetp
#pragma weak lua_resume
#pragma weak lua_setallocf
#pragma weak lua_setfield
#pragma weak lua_sethook
#pragma weak lua_setmetatable
#pragma weak lua_settop
#pragma weak lua_status
#pragma weak lua_toboolean
#pragma weak lua_tocfunction
#pragma weak lua_topointer
#pragma weak lua_tothread
#pragma weak lua_touserdata
#pragma weak lua_type
#pragma weak lua_xmove

#endif
